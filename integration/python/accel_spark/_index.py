"""Builds and drops the search index of a table."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import Row, SparkSession

from accel_spark import _driver


@dataclass(frozen=True)
class IndexReport:
    """What a build of a search index did, and the sizes after it."""

    # The index's folder.
    location: str
    # The table's files, those that this build indexed, and those that Accel cannot index.
    files: int
    indexed: int
    skipped: int
    # The entries that were deleted because their files have left the table.
    dropped: int
    index_bytes: int
    table_bytes: int

    def __str__(self) -> str:
        return (
            f"Indexed {self.indexed:,} of {self.files:,} files, skipped {self.skipped:,}, and "
            f"dropped {self.dropped:,} old entries. {self.location} has "
            f"{self.index_bytes / 1e6:,.1f} MB, which is "
            f"{self.index_bytes / max(self.table_bytes, 1):.1%} of the table's size."
        )


def index(
    spark: SparkSession, table: str | os.PathLike[str], columns: Sequence[str] = ()
) -> IndexReport:
    """Builds a search index, by which queries skip the pages that lack a value or a substring.

    `table` is the name of a Parquet, Delta or Iceberg table, or a path with a slash in it. Each of
    `columns` is SQL for a column, a struct field or a VARIANT path. Without any, the index keeps
    its columns. Only files that are not yet indexed are read, and the data is never rewritten.
    """
    names = [columns] if isinstance(columns, str) else columns
    return IndexReport(**_call(spark, "accel_index", table, *names).asDict())


def drop_index(spark: SparkSession, table: str | os.PathLike[str]) -> bool:
    """Deletes a table's search index, and returns whether it had one."""
    return bool(_call(spark, "accel_drop_index", table).dropped)


def _call(spark: SparkSession, function: str, table: str | os.PathLike[str], *more: str) -> Row:
    arguments = [table if isinstance(table, str) else str(Path(table).absolute()), *more]
    # Delta's parser does not bind parameter markers. In hexadecimal, no text can be taken for SQL.
    texts = ", ".join(f"CAST(X'{text.encode().hex()}' AS STRING)" for text in arguments)
    try:
        return spark.sql(f"SELECT * FROM {function}({texts})").collect()[0]
    except Exception as error:
        if "UNRESOLVABLE_TABLE_VALUED_FUNCTION" in str(error):
            _driver.require_accel(spark.sql("SELECT 1"))
        raise
