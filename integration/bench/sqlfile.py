"""Reads files of named SQL statements, in the format that hostile/queries.sql describes."""

import re
from pathlib import Path

_SIZE = re.compile(r"\{(\d+)\}")
_LIST = re.compile(r"\{(\d+) of (.+?) by ?(.*?)\}")


def statements(file: Path, scale: float) -> dict[str, str]:
    """Returns the text of each statement, by name, with its macros expanded."""
    _, *parts = re.split(r"^-- name: (\w+)\n", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {name: _expand(text, scale) for name, text in zip(parts[::2], parts[1::2], strict=True)}


def _expand(text: str, scale: float) -> str:
    def items(match: re.Match[str]) -> str:
        count, item, separator = match.groups()
        return f" {separator} ".join(item.replace("#", str(n)) for n in range(int(count)))

    sized = _SIZE.sub(lambda match: str(max(round(int(match[1]) * scale), 1)), text)
    return _LIST.sub(items, sized).strip()
