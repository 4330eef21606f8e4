"""A generated data set: a folder per table, and a manifest that says what it is."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from bench import UsageError

MANIFEST = "_dataset.json"
VERSION = 1
PARQUET = "parquet"


@dataclass(frozen=True)
class Dataset:
    """Describes a data set. Two data sets with equal descriptions have the same rows."""

    benchmark: str
    scale: float
    partitioned: bool = False
    format: str = PARQUET

    def __str__(self) -> str:
        name = f"{self.benchmark}-{self.scale:g}" + ("-partitioned" if self.partitioned else "")
        return name if self.format == PARQUET else f"{name}-{self.format}"

    def stored_as(self, name: str) -> Self:
        """Returns the description of the same rows in another format."""
        return replace(self, format=name)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Returns the description of the finished data set in folder."""
        try:
            fields = json.loads((folder / MANIFEST).read_text())
            if fields["version"] != VERSION:
                raise ValueError(f"version {fields['version']}, expected {VERSION}")
            stored = fields.get("format", PARQUET)
            return cls(fields["benchmark"], float(fields["scale"]), fields["partitioned"], stored)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{folder} is not a data set of scripts/gen-data: {error}") from error

    def write(self, folder: Path) -> None:
        """Writes the manifest, which marks the folder as holding this complete data set."""
        (folder / MANIFEST).write_text(json.dumps({"version": VERSION, **asdict(self)}) + "\n")


def tables(folder: Path) -> list[Path]:
    """Returns the table folders of a data set."""
    return sorted(path for path in folder.iterdir() if path.is_dir() and path.name[0] != "_")
