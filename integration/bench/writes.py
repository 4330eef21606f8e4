"""The write suite: times Parquet writes, and has three readers compare the files with Spark's."""

import json
import multiprocessing
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import pyarrow.dataset
from pyspark.sql import DataFrame, SparkSession

from bench import chosen, engines, spark

VERSION = 1
ENGINES = [engines.REFERENCE, "accel"]
ROWS_PER_SCALE = 5_000_000
SOURCE_FILES = 20

SOURCE = [
    "CAST(pmod(xxhash64(id, 1), 10000) AS INT) AS quantity",
    "id",
    "date_add(DATE'2022-01-01', CAST(pmod(xxhash64(id, 2), 1096) AS INT)) AS day",
    "timestamp_micros(1700000000000000 + id * 500000 + pmod(xxhash64(id, 3), 500000)) AS at",
    "IF(pmod(xxhash64(id, 4), 20) = 0, NULL, 'user-' || pmod(xxhash64(id, 5), 5000000)) AS name",
    "pmod(xxhash64(id, 6), 4) = 0 AS flag",
]


@dataclass(frozen=True)
class Write:
    """One timed write. It reads the first `files` files of the source and selects `columns`."""

    files: int
    columns: tuple[str, ...] = ("*",)
    partition_by: tuple[str, ...] = ()


WRITES = {
    "flat": Write(SOURCE_FILES),
    "partitioned": Write(4, ("*", "month(day) AS month"), ("month",)),
    "nested": Write(
        2,
        (
            "id",
            "IF(flag, NULL, sequence(quantity, quantity + quantity % 4)) AS numbers",
            "map('name', name, 'day', string(day)) AS labels",
            "array(named_struct('at', at, 'names', array(name))) AS visits",
        ),
    ),
}


@dataclass
class Measured:
    """One engine's runs of one write."""

    rows: int
    seconds: list[float] = field(default_factory=list)
    native: bool = False
    bytes: int = 0
    # By reader (Spark, pyarrow, DuckDB): the column types, row count and row hash that it found.
    digests: dict[str, str] = field(default_factory=dict)


def run(
    settings: dict[str, dict[str, str]],
    names: list[str] | None,
    scale: float,
    runs: int,
    data: Path,
    output: Path,
) -> list[str]:
    """Runs the named writes, or all of them, on each engine in `settings`. Returns the faults."""
    names = chosen("write", names, WRITES)
    rows, source = round(scale * ROWS_PER_SCALE), data / f"write-{scale:g}"
    plain = settings[engines.REFERENCE]
    if not (source / "_SUCCESS").exists():
        print(f"generating {source.name}", flush=True)
        in_spark(plain, _generate, rows, source)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".write.", dir=output.parent) as scratch:
        folders = {(name, e): Path(scratch, e, name) for name in names for e in settings}
        results: dict[str, dict[str, Measured]] = {name: {} for name in names}
        for engine, conf in settings.items():
            targets = {name: folders[name, engine] for name in names}
            for name, measured in in_spark(conf, _measure, source, rows, runs, targets).items():
                results[name][engine] = measured
        print("reading the files back", flush=True)
        by_spark = in_spark(plain, _spark_digests, list(folders.values()))
        for (name, engine), folder in folders.items():
            results[name][engine].digests = {"Spark": by_spark[folder], **_other_digests(folder)}
    saved = {name: {e: asdict(m) for e, m in each.items()} for name, each in results.items()}
    document = {"version": VERSION, "suite": "write", "settings": settings, "writes": saved}
    output.write_text(json.dumps(document, indent=1) + "\n")
    print(f"\n{table(results)}\n\nresults: {output}")
    return faults(results)


def table(results: dict[str, dict[str, Measured]]) -> str:
    """Returns a line for each write and engine, with its time and size beside Spark's."""
    lines = [f"{'write':12}{'engine':8}{'rows':>12}{'seconds':>9}{'speed':>8}{'MB':>9}{'size':>8}"]
    for name, by_engine in results.items():
        base = by_engine[engines.REFERENCE]
        for engine, measured in by_engine.items():
            seconds = statistics.median(measured.seconds)
            lines.append(
                f"{name:12}{engine:8}{measured.rows:12,}{seconds:9.2f}"
                f"{statistics.median(base.seconds) / seconds:7.2f}x"
                f"{measured.bytes / 1e6:9.1f}{measured.bytes / base.bytes:8.1%}"
            )
    return "\n".join(lines)


def faults(results: dict[str, dict[str, Measured]]) -> list[str]:
    """Returns the writes that Accel left to Spark, and those whose files read differently."""
    found = []
    for name, by_engine in results.items():
        expected, accel = by_engine[engines.REFERENCE].digests, by_engine["accel"]
        if not accel.native:
            found.append(f"accel left the write {name} to Spark")
        found += [
            f"{reader} reads other rows from accel's files of {name} than from Spark's"
            for reader, digest in accel.digests.items()
            if digest != expected[reader]
        ]
    return found


T = TypeVar("T")


def in_spark(settings: dict[str, str], work: Callable[..., T], *arguments: Any) -> T:
    """Calls `work` with a session in a child process, since a JVM's settings cannot change."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_session, settings, work, *arguments).result()


def _with_session(settings: dict[str, str], work: Callable[..., T], *arguments: Any) -> T:
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        session = spark.start({"spark.log.level": "ERROR"} | settings, Path(scratch))
        try:
            return work(session, *arguments)
        finally:
            session.stop()


def _generate(session: SparkSession, rows: int, source: Path) -> None:
    columns = session.range(0, rows, 1, SOURCE_FILES).selectExpr(*SOURCE)
    columns.write.parquet(str(source), mode="overwrite")


def _measure(
    session: SparkSession, source: Path, rows: int, runs: int, targets: dict[str, Path]
) -> dict[str, Measured]:
    java: Any = session._jsparkSession
    files, results = sorted(map(str, source.glob("part-*"))), {}
    for name, target in targets.items():
        write = WRITES[name]
        _timed(session.read.parquet(files[-1]), write, target)  # Warms up.
        measured = results[name] = Measured(rows * write.files // SOURCE_FILES)
        for _ in range(runs):
            seconds = _timed(session.read.parquet(*files[: write.files]), write, target)
            measured.seconds.append(seconds)
            print(f"{target.parent.name} {name}: {seconds:.2f} s", flush=True)
        measured.bytes = sum(file.stat().st_size for file in target.rglob("part-*.parquet"))
        java.sparkContext().listenerBus().waitUntilEmpty(60_000)
        plan = java.sharedState().statusStore().executionsList().last().physicalPlanDescription()
        measured.native = "AccelWriteFiles" in plan
    return results


def _timed(rows: DataFrame, write: Write, target: Path) -> float:
    shutil.rmtree(target, ignore_errors=True)
    began = time.perf_counter()
    rows.selectExpr(*write.columns).write.partitionBy(*write.partition_by).parquet(str(target))
    return time.perf_counter() - began


def _spark_digests(session: SparkSession, folders: list[Path]) -> dict[Path, str]:
    session.conf.set("spark.sql.legacy.allowHashOnMapType", "true")
    digests = {}
    for folder in folders:
        rows = session.read.parquet(str(folder))
        totals = rows.selectExpr("count(*)", "bit_xor(xxhash64(*))").collect()[0]
        digests[folder] = f"{rows.schema.simpleString()} {tuple(totals)}"
    return digests


def _other_digests(folder: Path) -> dict[str, str]:
    """Has pyarrow and DuckDB each decode the files. DuckDB hashes the rows of both."""
    with duckdb.connect() as database:
        files = pyarrow.dataset.dataset(folder, partitioning="hive")
        readers = {
            "pyarrow": database.from_arrow(files),
            "DuckDB": database.read_parquet(files.files, hive_partitioning=True),
        }
        digest = "count(*), bit_xor(hash(t))"
        return {
            name: f"{rows.types} {rows.set_alias('t').aggregate(digest).fetchall()}"
            for name, rows in readers.items()
        }
