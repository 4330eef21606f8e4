"""Joins with 30% of one side's rows on one key, too small for adaptive execution to split."""

import contextlib
import functools
import heapq
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import engines
from bench.spark import Spark, Task
from cluster import Check, expect, submit

FACTS, KEYS = 8_000_000, 1_000_000
# Spark chooses the tasks for this many cores, and the times are worked out for as many.
CORES = 16
MOST_RATIO = 2

# In `facts`, the key `hot` is 7 in 30% of the rows, and the key `sparse` is null in those rows.
JOINS = {
    "inner": "facts JOIN dims ON hot = key",
    "left": "facts LEFT JOIN dims ON hot = key",
    "left-null": "facts LEFT JOIN dims ON sparse = key",
    "right-null": "dims RIGHT JOIN facts ON sparse = key",
    "full": "facts FULL JOIN dims ON hot = key",
    "full-null": "facts FULL JOIN dims ON sparse = key",
    "semi": "facts SEMI JOIN dims ON hot = key",
    "anti-null": "facts ANTI JOIN dims ON sparse = key",
    "left-hot-right": "dims LEFT JOIN facts ON hot = key",
    "semi-hot-right": "dims SEMI JOIN facts ON hot = key",
}


@dataclass(frozen=True)
class Run:
    """A query's answer, and the tasks of each of its stages that read a shuffle."""

    answer: list[Any]
    stages: list[list[Task]]

    @property
    def ratio(self) -> float:
        """The most rows that a task read, against the median."""
        rows = [task.shuffle_rows for stage in self.stages for task in stage]
        return max(rows) / statistics.median(rows)

    @property
    def seconds(self) -> float:
        """The time of the stages, one after another, if each task took the next free core."""
        total = 0.0
        for stage in self.stages:
            free_at = [0.0] * CORES
            for task in stage:
                heapq.heapreplace(free_at, free_at[0] + task.seconds)
            total += max(free_at)
        return total


def check_join(join: str, engine: Spark) -> str:
    query = f"SELECT count(*), sum(hash(*)) FROM {join}"
    wanted = _run(engine, query, "spark.accel.enabled", "false").answer
    rewrites = "spark.accel.disabledRewrites"
    _run(engine, query, rewrites, "")  # Warms the executors up.
    whole, spread = (_run(engine, query, rewrites, off) for off in ("SpreadHotKeys", ""))
    text = (
        f"the longest task reads {spread.ratio:.1f} times the median's rows, not "
        f"{whole.ratio:.1f}; on {CORES} cores the join would take {spread.seconds:.2f} s, "
        f"not {whole.seconds:.2f}"
    )
    expect(whole.answer == spread.answer == wanted, f"{spread.answer} is not Spark's {wanted}")
    expect(spread.ratio <= MOST_RATIO < whole.ratio, text)
    return text


def _run(engine: Spark, query: str, key: str, value: str) -> Run:
    earlier = engine.stage_ids()
    engine.session.conf.set(key, value)
    answer = engine.session.sql(query).collect()
    engine.session.conf.unset(key)
    stages = [engine.tasks(stage) for stage in engine.stage_ids() - earlier]
    return Run(answer, [tasks for tasks in stages if any(task.shuffle_rows for task in tasks)])


@contextlib.contextmanager
def start(scratch: Path) -> Iterator[Spark]:
    settings = (
        submit.ACCEL
        | submit.NO_RESCUES
        | {
            "spark.master": "local-cluster[2,1,2048]",
            "spark.executorEnv.SPARK_SCALA_VERSION": engines.SCALA_LINE,
            "spark.default.parallelism": str(CORES),
            "spark.sql.autoBroadcastJoinThreshold": "-1",
            "spark.log.level": "ERROR",
        }
    )
    with contextlib.closing(Spark(settings, scratch)) as engine:
        key = f"pmod(xxhash64(id), {KEYS})"
        tables = {
            "facts": f"""SELECT id, if(id % 10 < 3, 7, {key}) AS hot,
                if(id % 10 < 3, null, {key}) AS sparse FROM range({FACTS})""",
            # A tenth of the keys of each table are not in the other.
            "dims": f"""SELECT if(id % 10 = 0, -id, id) AS key, concat('name ', id) AS name
                FROM range({KEYS})""",
        }
        for name, query in tables.items():
            engine.session.sql(query).write.parquet(str(scratch / name))
            engine.session.read.parquet(str(scratch / name)).createTempView(name)
        yield engine


CHECK: Check[Spark] = Check(
    prepare=[],
    start=start,
    steps={name: functools.partial(check_join, join) for name, join in JOINS.items()},
    isolated=False,
)
