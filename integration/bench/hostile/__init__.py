"""The suite "hostile": queries that strain an engine's memory, or can take quadratic time.

The scale multiplies the number of rows. The values keep their size, so that plain Spark can still
answer every query with 1g of memory.
"""

import re
from pathlib import Path

from pyspark.sql import SparkSession

from bench import sqlfile

# A query is a fault if Accel takes longer than Spark's time * SLOWEST_RATIO plus
# SLOWEST_EXTRA_SECONDS, or if the sidecar's peak exceeds the off-heap pool by MOST_MIB_PAST_POOL.
SLOWEST_RATIO = 1.2
SLOWEST_EXTRA_SECONDS = 0.5
MOST_MIB_PAST_POOL = 256

# Spark's default heap, the off-heap pool that the plugin adds to such a heap, and 16 concurrent
# tasks, which leaves each task little memory.
HEAP_MIB = 1024
POOL_MIB = 413
MASTER = "local[16]"

_FOLDER = Path(__file__).parent


def queries(scale: float) -> dict[str, str]:
    """Returns the text of each query, by name."""
    return sqlfile.statements(_FOLDER / "queries.sql", scale)


def write(spark: SparkSession, scale: float, folder: Path) -> None:
    """Writes the tables of tables.sql into `folder`."""
    for name, text in sqlfile.statements(_FOLDER / "tables.sql", scale).items():
        print(f"  writing {name}", flush=True)
        options = dict(re.findall(r"^-- option (\S+) (\S+)$", text, re.MULTILINE))
        spark.sql(text).write.options(**options).parquet(str(folder / name))
