"""Usage: extend_jar.py RESULT BASE ADDITION...

Copies the jar BASE and adds to it. An addition is either a sidecar, as OS-ARCH/accel, or a jar,
whose entries are added unless BASE has them. Unlike `jar --update` and Maven, this does not
compress BASE again, which takes many seconds once it holds the sidecars.
"""

import shutil
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile


def extend(result: Path, base: Path, *additions: Path) -> None:
    result.parent.mkdir(parents=True, exist_ok=True)
    draft = shutil.copyfile(base, result.with_suffix(".new"))
    with ZipFile(draft, "a", ZIP_DEFLATED) as jar:
        for addition in additions:
            if addition.suffix == ".jar":
                _add_entries(jar, addition)
            else:
                jar.write(addition, f"io/accel/sidecar/{addition.parent.name}/accel")
    # The jar is moved into place, so that a running Spark keeps the one that it opened.
    draft.replace(result)


def _add_entries(jar: ZipFile, addition: Path) -> None:
    present = set(jar.namelist())
    with ZipFile(addition) as other:
        for entry in other.infolist():
            if entry.filename not in present:
                jar.writestr(entry, other.read(entry))


if __name__ == "__main__":
    extend(*map(Path, sys.argv[1:]))
