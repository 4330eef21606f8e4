"""The queries of each suite. TPC's texts are read at run time and never stored here."""

import hashlib
import inspect
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from bench import (
    ROOT,
    chosen,
    hostile,
    jobs,
    lakehouse,
    maven,
    micro,
    overhead,
    pipeline,
    shapes,
    small_files,
)
from bench.dataset import Dataset

CORPORA = ROOT.parent / "shared" / "corpora"

# The benchmark whose data each suite reads.
DATA = {
    "tpch": "tpch",
    "tpcds": "tpcds",
    "spill": "tpch",
    "shuffle": "tpch",
    "overhead": "tpch",
    "jobs": "events",
    "files": "files",
    "micro": "micro",
    "fallback": "micro",
    "hostile": "hostile",
    "lakehouse": "lakehouse",
    "pipeline": "pipeline",
    "shapes": "shapes",
}
# The suites that run on DuckDB too, at least in part.
PORTABLE = ["tpch", "tpcds", "files", "pipeline", "shapes"]

# Between them these TPC-H queries use scans, every common join, aggregates, sorts and subqueries.
WARM_UP = ["q1", "q3", "q9", "q13", "q16", "q18", "q21", "q22"]
WARM_UP_SCALE = 0.1


@dataclass(frozen=True)
class Query:
    """One timed statement."""

    name: str
    sql: str
    # If set, the rows of `sql` go to the noop sink, and this untimed statement gives the answer.
    check: str | None = None
    # If set, the same query with a sort-merge join, which plain Spark runs if `sql` fails.
    sort_merge: str | None = None
    # If set, the function that builds the DataFrame to run, or that runs a command by itself.
    # `sql` then holds its source code.
    job: Callable[[SparkSession], DataFrame | None] | None = None
    # Whether `sql` changes a table. `check` then sums up the table.
    command: bool = False
    # If set, DuckDB's own statement. In that of a job, $data and $output stand for folders.
    duckdb: str | None = None

    @property
    def digest(self) -> str:
        """A hash of the text, ignoring its whitespace. --reuse uses it to spot changed queries."""
        return hashlib.sha256(" ".join(self.sql.split()).encode()).hexdigest()[:16]


_SORT = "SELECT * FROM lineitem ORDER BY l_shipdate, l_orderkey, l_linenumber"
_JOIN = """
    SELECT /*+ {}(lineitem) */
      r_name, count(*), sum(l_quantity), sum(l_extendedprice), sum(length(l_comment))
    FROM lineitem JOIN region ON l_orderkey % 2 = r_regionkey
    GROUP BY r_name
"""
_SPILL = [
    # Spark cannot move a non-deterministic filter below the sort, so the check sorts every row.
    Query(
        "sort",
        _SORT,
        check=f"SELECT * FROM ({_SORT}) WHERE l_orderkey % 10007 = 1 OR spark_partition_id() < 0",
    ),
    Query("distinct", "SELECT count(DISTINCT l_comment) FROM lineitem"),
    Query("join", _JOIN.format("SHUFFLE_HASH"), sort_merge=_JOIN.format("MERGE")),
]

# 2,000 map tasks each write to 2,000 partitions, which makes 4 million small blocks.
_WIDE_SHUFFLE = """
    SELECT count(*), sum(length(text)), bit_xor(k) FROM (
      SELECT /*+ REPARTITION(2000, k) */ xxhash64(id) AS k, concat('row ', id) AS text
      FROM range(0, {rows}, 1, 2000))
"""


def load(suite: str, names: list[str] | None = None, scale: float = 1) -> list[Query]:
    """Returns the named queries of a suite, or all of them. "6" means the same as "q6"."""
    queries = {query.name: query for query in _all(suite, scale)}
    wanted = [f"q{name}" if name[:1].isdigit() else name for name in names or []]
    return [queries[name] for name in chosen(suite, wanted, queries)]


def warm_up(suite: str, names: list[str] | None) -> tuple[Dataset, list[Query]]:
    """Returns the small data set and the statements that an engine runs before it is timed."""
    if suite in ("lakehouse", "pipeline"):
        return Dataset(suite, WARM_UP_SCALE), load(suite, names)
    return Dataset("tpch", WARM_UP_SCALE), load("tpch", WARM_UP)


def for_engine(engine: str, queries: list[Query]) -> list[Query]:
    """Leaves out the jobs that an engine has no form of."""
    return [query for query in queries if engine != "duckdb" or query.duckdb or not query.job]


def _all(suite: str, scale: float) -> list[Query]:
    if suite in ("jobs", "fallback"):
        chosen = jobs.JOBS if suite == "jobs" else micro.JOBS
        return [Query(job.__name__, inspect.getsource(job), job=job) for job in chosen]
    if suite == "micro":
        boundary = Query("boundary", micro.BOUNDARY, check=micro.BOUNDARY_CHECK)
        return [*(Query(name, sql) for name, sql in micro.QUERIES.items()), boundary]
    if suite == "hostile":
        return [Query(name, sql) for name, sql in hostile.queries(scale).items()]
    if suite == "lakehouse":
        steps = lakehouse.statements().items()
        return [Query(name, sql, check, command=True) for name, (sql, check) in steps]
    if suite == "pipeline":
        return [
            Query(
                job.__name__,
                inspect.getsource(job),
                check,
                job=job,
                command=bool(check),
                duckdb=pipeline.DUCKDB.get(job.__name__),
            )
            for job, check in [*pipeline.WRITES.items(), *((job, None) for job in pipeline.QUERIES)]
        ]
    if suite == "shapes":
        return [Query(name, sql, duckdb=own) for name, (sql, own) in shapes.queries().items()]
    if suite == "shuffle":
        return [Query("wide", _WIDE_SHUFFLE.format(rows=int(scale * 6_000_000)))]
    if suite == "overhead":
        return [Query(name, sql) for name, sql in overhead.QUERIES.items()]
    if suite == "files":
        return [Query(name, sql) for name, sql in small_files.QUERIES.items()]
    return _SPILL if suite == "spill" else _read(suite)


def _read(suite: str) -> list[Query]:
    folder: Path | zipfile.Path = CORPORA / suite
    if not folder.is_dir():
        # Every Spark runs the texts of one release, so that their times can be compared.
        tests = maven.jar("org.apache.spark", "spark-sql_2.13", "4.1.2", "tests")
        folder = zipfile.Path(tests, f"{suite}/")
    numbered = {
        (int(match[2]), match[1]): file.read_text(encoding="utf-8")
        for file in folder.iterdir()
        if (match := re.fullmatch(r"(q(\d+)[ab]?)\.sql", file.name))
    }
    return [Query(name, text) for (_, name), text in sorted(numbered.items())]
