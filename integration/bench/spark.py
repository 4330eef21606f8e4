"""Runs queries in Spark, with or without an accelerator, and observes how they ran."""

import os
import shutil
import sys
import time
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from pyspark import SparkContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import LongType, StructField, StructType

from bench import answers, dataset, pipeline
from bench.results import Outcome
from bench.suites import Query


def start(settings: dict[str, str], scratch: Path) -> SparkSession:
    """Starts this environment's Spark, with its temporary files in scratch.

    Under spark-submit, the command line has all the settings.
    """
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        return SparkSession.builder.getOrCreate()
    os.environ.pop("SPARK_HOME", None)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    conf: dict[str, Any] = {
        "spark.local.dir": str(scratch),
        "spark.sql.warehouse.dir": f"file:{scratch}/warehouse",
        "spark.sql.catalog.iceberg.warehouse": str(scratch / "iceberg"),
        "spark.sql.session.timeZone": "UTC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.config(map=conf | settings).getOrCreate()


class Task(NamedTuple):
    """A finished task: how long it ran, and how many rows it read from shuffles."""

    seconds: float
    shuffle_rows: int


class Spark:
    """A Spark session under test."""

    def __init__(self, settings: dict[str, str], scratch: Path) -> None:
        self.session = start(settings, scratch)
        self._output = scratch / "output"
        self.session.conf.set(pipeline.OUTPUT, str(self._output))
        session: Any = self.session._jsparkSession
        self._context = session.sparkContext()
        self._executions = session.sharedState().statusStore()
        gateway: Any = self.session.sparkContext._gateway
        self._jvm = gateway.proc
        # Under spark-submit, the JVM is this process's parent and not its child.
        self.pid: int = self._jvm.pid if self._jvm else os.getppid()

    def use(self, folder: Path) -> None:
        """Creates a view for each table of the data set in `folder`, replacing earlier views."""
        stored = dataset.Dataset.read(folder).format
        self.session.conf.set(pipeline.DATA, str(folder))
        for table in dataset.tables(folder):
            if stored != dataset.PARQUET:
                self.session.read.format(stored).load(str(table)).createOrReplaceTempView(
                    table.name
                )
                continue
            # Keys are bigint, but Spark would infer int for a key that is a partition column.
            fields = [
                StructField(column.name, LongType()) if column.name.endswith("_sk") else column
                for column in self.session.read.parquet(str(table)).schema
            ]
            rows = self.session.read.schema(StructType(fields)).parquet(str(table))
            rows.createOrReplaceTempView(table.name)

    def run(self, query: Query) -> Outcome:
        """Times a query from submitting it to holding the last row, and prints its final plan."""
        for sidecar in sidecars(self.pid):
            # Resets the peak resident memory (VmHWM); see proc(5).
            (sidecar / "clear_refs").write_text("5")
        shuffled = self._shuffle_bytes()
        earlier = self._executions.executionsCount()
        began = time.perf_counter()
        frame = query.job(self.session) if query.job else self.session.sql(query.sql)
        if frame is not None and query.check and not query.command:
            frame.write.format("noop").mode("overwrite").save()
        elif frame is not None:
            rows = frame.collect()
        outcome = Outcome(seconds=time.perf_counter() - began)
        outcome.shuffle_bytes = self._shuffle_bytes() - shuffled
        peaks = [int(status(p)["VmHWM"].split()[0]) << 10 for p in sidecars(self.pid)]
        outcome.sidecar_peak_bytes = max(peaks, default=None)

        executions = _items(self._executions.executionsList().drop(earlier))
        for execution in executions if query.command or query.job else [self.last_query()]:
            nodes = _items(self._executions.planGraph(execution.executionId()).allNodes())
            outcome.nodes += [node.name().partition(" #")[0].strip() for node in nodes]
            print(execution.physicalPlanDescription(), flush=True)

        if query.check:
            frame = self.session.sql(query.check)
            rows = frame.collect()
            frame.explain()
        assert frame is not None
        self.session.catalog.clearCache()
        shutil.rmtree(self._output, ignore_errors=True)
        keys = _sort_keys(frame)
        outcome.answer = answers.encode(rows, list(takewhile(lambda key: key >= 0, keys)))
        outcome.answer.hides_keys = -1 in keys
        return outcome

    def last_query(self) -> Any:
        """Returns the last SQL execution that ran by itself, unlike Delta's queries on its log."""
        executions = self._executions.executionsList()
        return self._executions.execution(executions.last().rootExecutionId()).get()

    def last_plan(self) -> str:
        """Returns the final plan of the last query, once Spark's status stores have caught up."""
        self._context.listenerBus().waitUntilEmpty(60_000)
        return str(self._executions.executionsList().last().physicalPlanDescription())

    def task_seconds(self) -> float:
        """Returns the time that all tasks have taken so far."""
        return sum(int(stage.executorRunTime()) for stage in self._stages()) / 1000

    def stage_ids(self) -> set[int]:
        """Returns the ids of all stages so far."""
        return {stage.stageId() for stage in self._stages()}

    def tasks(self, stage: int) -> list[Task]:
        """Returns the tasks of a finished stage's first attempt, in the order of their starts."""
        tasks = _items(self._context.statusStore().taskList(stage, 0, 1 << 30))
        metrics = (task.taskMetrics().get() for task in tasks)
        return [
            Task(m.executorRunTime() / 1000, m.shuffleReadMetrics().recordsRead()) for m in metrics
        ]

    def close(self) -> None:
        """Stops the session and waits for its JVM, which exits when its input closes."""
        self.session.stop()
        self._jvm.stdin.close()
        self._jvm.wait()
        # PySpark forgets the stopped JVM, so that this process can start another.
        SparkContext._gateway = SparkContext._jvm = None

    def _stages(self) -> list[Any]:
        self._context.listenerBus().waitUntilEmpty(60_000)
        gateway: Any = self.session.sparkContext._gateway
        no_quantiles = gateway.new_array(gateway.jvm.double, 0)
        return _items(self._context.statusStore().stageList([], False, False, no_quantiles, []))

    def _shuffle_bytes(self) -> int:
        return sum(executor.totalShuffleWrite() for executor in executors(self.session))


def executors(session: SparkSession) -> list[Any]:
    """Returns each executor's totals so far, once Spark's status stores have caught up."""
    java: Any = session._jsparkSession
    java.sparkContext().listenerBus().waitUntilEmpty(60_000)
    return _items(java.sparkContext().statusStore().executorList(False))


def sidecars(jvm_pid: int) -> list[Path]:
    """Returns the /proc folders of a JVM's children that are Accel's sidecar."""
    return [
        process
        for process in Path("/proc").glob("[0-9]*")
        if (fields := status(process)).get("PPid") == str(jvm_pid)
        and fields["Name"].startswith("accel")
        and "VmHWM" in fields
    ]


def status(process: Path) -> dict[str, str]:
    """Returns the fields of /proc/PID/status, or an empty dict if the process has ended."""
    try:
        lines = (process / "status").read_text(errors="replace").splitlines()
    except OSError:
        return {}
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def _items(seq: Any) -> list[Any]:
    return [seq.apply(index) for index in range(seq.size())]


def _sort_keys(frame: DataFrame) -> list[int]:
    """Returns the column position of each sort key, or -1 for one that is not selected."""
    plan: Any = frame._jdf.queryExecution().optimizedPlan()
    output = [column.exprId().id() for column in _items(plan.output())]
    while plan.nodeName() in ("GlobalLimit", "LocalLimit", "Project", "Filter"):
        plan = plan.child()
    positions: list[int] = []
    for order in _items(plan.order()) if plan.nodeName() == "Sort" else []:
        key = order.child()
        is_selected = key.nodeName() == "AttributeReference" and key.exprId().id() in output
        positions.append(output.index(key.exprId().id()) if is_selected else -1)
    return positions
