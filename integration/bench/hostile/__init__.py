"""The suite "hostile": queries that strain an engine's memory, or can take quadratic time.

The scale multiplies the number of rows. The values keep their size, so that plain Spark can still
answer every query with 1g of memory.
"""

import re
from pathlib import Path

from pyspark.sql import SparkSession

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
_SIZE = re.compile(r"\{(\d+)\}")
_LIST = re.compile(r"\{(\d+) of (.+?) by ?(.*?)\}")


def queries(scale: float) -> dict[str, str]:
    """Returns the text of each query, by name."""
    return _statements(_FOLDER / "queries.sql", scale)


def write(spark: SparkSession, scale: float, folder: Path) -> None:
    """Writes the tables of tables.sql into `folder`."""
    for name, text in _statements(_FOLDER / "tables.sql", scale).items():
        print(f"  writing {name}", flush=True)
        options = dict(re.findall(r"^-- option (\S+) (\S+)$", text, re.MULTILINE))
        spark.sql(text).write.options(**options).parquet(str(folder / name))


def _statements(file: Path, scale: float) -> dict[str, str]:
    """Reads a file in the format that the comment at the top of queries.sql describes."""
    _, *parts = re.split(r"^-- name: (\w+)\n", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {name: _expand(text, scale) for name, text in zip(parts[::2], parts[1::2], strict=True)}


def _expand(text: str, scale: float) -> str:
    def items(match: re.Match[str]) -> str:
        count, item, separator = match.groups()
        return f" {separator} ".join(item.replace("#", str(n)) for n in range(int(count)))

    sized = _SIZE.sub(lambda match: str(max(round(int(match[1]) * scale), 1)), text)
    return _LIST.sub(items, sized).strip()
