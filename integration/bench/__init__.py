"""Benchmarks of Accel against Spark, Comet and DuckDB, and the data that they run on.

Every engine runs in a process of its own, one at a time, on the same files. A query's time
counts only if its answer agrees with plain Spark's.
"""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class UsageError(Exception):
    """The command's arguments cannot be carried out. The message is shown to the user."""
