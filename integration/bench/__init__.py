"""Benchmarks of Accel against Spark, Comet and DuckDB, and the data that they run on.

Every engine runs in a process of its own, one at a time, on the same files. A query's time
counts only if its answer agrees with plain Spark's.
"""

from collections.abc import Collection
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class UsageError(Exception):
    """The command's arguments cannot be carried out. The message is shown to the user."""


def chosen(suite: str, names: list[str] | None, known: Collection[str]) -> list[str]:
    """Returns the queries that the user named, each once, or else all that the suite knows."""
    for name in names or []:
        if name not in known:
            raise UsageError(f"{suite} has no query {name!r}; it has {', '.join(known)}")
    return list(dict.fromkeys(names or known))
