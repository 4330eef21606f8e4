"""Runs many mixed queries concurrently, and checks that the sidecar leaks nothing. Linux only."""

import argparse
import gc
import logging
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from bench import engines, spark

THREADS = 4
ROUNDS = 5
ROWS = 300_000
POOL_MIB = 64

# Each query, with its weight in the random choice.
QUERIES = {
    "SELECT count(*), sum(price) FROM facts WHERE id % 7 = 0": 8,
    "SELECT kind, count(*), max(label) FROM facts GROUP BY kind": 8,
    "SELECT name, sum(price) FROM facts JOIN kinds USING (kind) GROUP BY name": 6,
    "SELECT id, label FROM facts ORDER BY price DESC, id LIMIT 10": 6,
    "SELECT count(*) FROM (SELECT * FROM facts LIMIT 5)": 6,
    "SELECT id FROM facts WHERE id = (SELECT max(kind) FROM kinds)": 4,
    "SELECT sum(100 div (id - 1000)) FROM facts": 2,  # Fails with DIVIDE_BY_ZERO.
    "SELECT java_method('java.lang.Math', 'abs', kind) FROM kinds": 2,  # Falls back to Spark.
    "SELECT count(DISTINCT label) FROM facts": 1,
    "SELECT /*+ MERGE(b) */ max(b.label) FROM facts a JOIN facts b ON a.label = b.label": 1,
}

ENDLESS = "SELECT max(a.id * b.id) FROM facts a JOIN facts b ON a.id div 999999 = b.id div 999999"

# How far a measurement may exceed the first round's before it counts as a leak. Resident memory
# varies because Go's heap may grow to 128 MiB between garbage collections.
ALLOWANCE = {"resident MiB": 64, "goroutines": 2, "descriptors": 2}


def create_tables(session: SparkSession, folder: Path) -> None:
    """Writes the tables that the queries read."""
    columns = {
        "facts": (
            ROWS,
            "id; id % 100 kind; CAST(id % 977 AS DECIMAL(9, 2)) price; sha1(string(id)) label",
        ),
        "kinds": (100, "id kind; concat('kind ', id % 9) name"),
    }
    for name, (rows, expressions) in columns.items():
        path = str(folder / name)
        session.range(0, rows, 1, 2).selectExpr(*expressions.split("; ")).write.parquet(path)
        session.read.parquet(path).createOrReplaceTempView(name)


def answer(session: SparkSession, sql: str) -> object:
    """Returns the sorted rows of a query, or its error condition."""
    try:
        return sorted(session.sql(sql).collect())
    except PySparkException as error:
        return error.getCondition()


def measure(session: SparkSession, scratch: Path) -> dict[str, int]:
    """Returns the resources that the sidecar and Spark still hold after a round of queries."""
    jvm: Any = session._jvm
    gateway: Any = session.sparkContext._gateway
    # Spark deletes a shuffle's files some time after its plan is garbage collected, so force
    # collections until the number of files stops falling.
    files: list[int] = []
    while len(files) < 3 or files[-1] < files[-3]:
        gc.collect()
        jvm.System.gc()
        time.sleep(2)
        files.append(sum(path.is_file() for path in scratch.rglob("*")))
    (sidecar,) = spark.sidecars(gateway.proc.pid)
    loader = jvm.Thread.currentThread().getContextClassLoader()
    plugin = loader.loadClass("org.apache.spark.sql.accel.sidecar.Sidecar$")
    heartbeat = plugin.getField("MODULE$").get(None).connection().heartbeat()
    return {
        "resident MiB": int(spark.status(sidecar)["VmRSS"].split()[0]) >> 10,
        "buffer bytes": heartbeat.getUsedBytes() + heartbeat.getIdleBytes(),
        "reserved bytes": jvm.org.apache.spark.SparkEnv.get().memoryManager().executionMemoryUsed(),
        "goroutines": heartbeat.getGoroutines(),
        "descriptors": len(list((sidecar / "fd").iterdir())),
        "temporary files": files[-1],
    }


def seconds_to_stop(session: SparkSession) -> float:
    """Cancels an endless join, and returns how long the sidecar went on using the processor."""
    gateway: Any = session.sparkContext._gateway
    (sidecar,) = spark.sidecars(gateway.proc.pid)

    def ticks() -> list[str]:
        return (sidecar / "stat").read_text().split()[13:15]  # utime and stime; see proc(5).

    with ThreadPoolExecutor(1) as thread:
        thread.submit(answer, session, ENDLESS)
        time.sleep(3)
        began = busy = time.perf_counter()
        session.sparkContext.cancelAllJobs()
        before: list[str] = []
        while before != (now := ticks()):
            before, busy = now, time.perf_counter()
            time.sleep(0.05)
    return busy - began


def soak(session: SparkSession, scratch: Path, queries: int) -> list[str]:
    """Runs the rounds, and returns a message for each wrong answer and each leak."""
    session.conf.set("spark.accel.enabled", "false")
    expected = {sql: answer(session, sql) for sql in QUERIES}
    session.conf.set("spark.accel.enabled", "true")
    if "AccelScan" not in session.sql("EXPLAIN SELECT id FROM facts").collect()[0][0]:
        return ["Accel is not running"]
    draw = random.Random(1)
    problems: list[str] = []
    first: dict[str, int] = {}
    for done in range(1, ROUNDS + 1):
        batch = draw.choices(list(QUERIES), list(QUERIES.values()), k=queries // ROUNDS)
        with ThreadPoolExecutor(THREADS) as threads:
            answers = threads.map(lambda sql: answer(session, sql), batch)
            problems += [
                f"wrong answer: {sql}"
                for sql, got in zip(batch, answers, strict=True)
                if got != expected[sql]
            ]
        figures = measure(session, scratch)
        print(f"{done * len(batch):>6} queries: {figures}", flush=True)
        first = first or figures
        problems += [
            f"{name} grew from {first[name]} to {value}"
            for name, value in figures.items()
            if value > first[name] + ALLOWANCE.get(name, 0)
        ]
    print(f"A cancelled join stopped after {seconds_to_stop(session):.2f} s.")
    return problems


def main() -> int:
    """Runs the soak test, and returns the exit status."""
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--queries", type=int, default=2000, help="how many to run; default: 2000")
    queries = parser.parse_args().queries
    if queries < ROUNDS:
        parser.error(f"--queries must be at least {ROUNDS}")
    logging.disable()  # PySpark logs each error that a query is meant to raise.
    conf = {"spark.sql.shuffle.partitions": "2", "spark.log.level": "OFF"}
    settings = engines.settings("accel", engines.Resources(2048, off_heap=POOL_MIB, conf=conf))
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as data:
        session = spark.start(settings, Path(scratch))
        create_tables(session, Path(data))
        problems = soak(session, Path(scratch), queries)
        session.stop()
    print("\n".join(problems) or "Every answer was right, and nothing leaked.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
