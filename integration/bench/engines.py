"""The engines under test and the settings that each one gets."""

import os
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from bench import ROOT, UsageError, maven

CORES = 2
REFERENCE = "spark"
TUNED_REFERENCE = "spark-tuned"
NAMES = [REFERENCE, TUNED_REFERENCE, "accel", "comet", "comet-tuned", "sail", "duckdb"]
# The engines that do not run on Spark's JVM. They choose their own types for results.
STANDALONE = ["sail", "duckdb"]
SPARK_LINE = version("pyspark").rpartition(".")[0]
SCALA_LINE = "2.12" if SPARK_LINE.startswith("3.") else "2.13"
_JAR_NAME = f"accel-spark-{SPARK_LINE}_{SCALA_LINE}.jar"
# `make demo` and `make bench` name a jar that holds only this platform's sidecar.
ACCEL_JAR = Path(os.getenv("ACCEL_BENCH_JAR", ROOT / "dist" / _JAR_NAME))
COMET_SPARK = "4.1"
COMET = ("org.apache.datafusion", f"comet-spark-spark{COMET_SPARK}_2.13", "1.2.0")

_FEW_PARTITIONS = {"spark.sql.shuffle.partitions": "8"}
_TUNING = {
    TUNED_REFERENCE: {
        **_FEW_PARTITIONS,
        "spark.sql.join.preferSortMergeJoin": "false",
        "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold": "256m",
    },
    "comet-tuned": {
        **_FEW_PARTITIONS,
        "spark.comet.exec.forceShuffledHashJoin": "true",
        "spark.comet.exec.forceShuffledHashJoin.maxBuildSize": "16g",
        "spark.comet.exec.join.dynamicFilter.enabled": "true",
        "spark.comet.exec.aggregate.skipPartial.enabled": "true",
    },
}


@dataclass(frozen=True)
class Resources:
    """The memory and settings that the command line gives every engine. Sizes are in MiB."""

    memory: int
    # When set, these override how `memory` is split in every Spark engine, including plain Spark.
    heap: int | None = None
    off_heap: int | None = None
    conf: dict[str, str] = field(default_factory=dict)


def mebibytes(size: str) -> int:
    """Returns a size such as 256m or 4g in MiB."""
    return int(size[:-1]) * (1024 if size.lower().endswith("g") else 1)


def family(engine: str) -> str:
    """Returns an engine's name without its tuning: "comet" for "comet-tuned" or "comet"."""
    return engine.removesuffix("-tuned")


def runs_on_this_spark(engine: str) -> bool:
    """Returns whether there is a build of the engine for the installed PySpark."""
    return family(engine) != "comet" or SPARK_LINE == COMET_SPARK


def node_prefix(engine: str) -> str | None:
    """Returns the prefix of an accelerator's plan node names, or None for other engines."""
    return {"accel": "Accel", "comet": "Comet"}.get(family(engine))


def settings(engine: str, resources: Resources) -> dict[str, str]:
    """Returns an engine's settings. Those of Sail are environment variables."""
    if engine == "sail":
        return {
            "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(CORES),
            "SAIL_OPTIMIZER__ENABLE_JOIN_REORDER": "true",
            "SAIL_RUNTIME__MEMORY_POOL__TYPE": "greedy",
            "SAIL_RUNTIME__MEMORY_POOL__GREEDY__MAX_SIZE": str(resources.memory << 20),
        }
    if engine == "duckdb":
        return {
            "threads": str(CORES),
            "memory_limit": f"{resources.memory}MiB",
            "default_null_order": "nulls_first_on_asc_last_on_desc",
        }
    return {
        "spark.master": f"local[{CORES}]",
        **_memory(engine, resources),
        **_plugin(engine),
        **_TUNING.get(engine, {}),
        **resources.conf,
    }


def with_jars(conf: dict[str, str], jars: list[Path]) -> dict[str, str]:
    """Returns an engine's settings with more jars."""
    uris = [conf.get("spark.jars"), *(jar.as_uri() for jar in jars)]
    return conf | {"spark.jars": ",".join(filter(None, uris))}


def _memory(engine: str, resources: Resources) -> dict[str, str]:
    off_heap = resources.off_heap
    if off_heap is None:
        off_heap = resources.memory // 2 if node_prefix(engine) else 0
    heap = resources.memory - off_heap if resources.heap is None else resources.heap
    if heap < 512:
        raise UsageError(f"{engine} would have a heap of {heap} MiB; Spark needs 512")
    conf = {"spark.driver.memory": f"{heap}m"}
    if off_heap:
        conf["spark.memory.offHeap.enabled"] = "true"
        conf["spark.memory.offHeap.size"] = f"{off_heap}m"
    return conf


def _plugin(engine: str) -> dict[str, str]:
    if engine == "accel":
        if not ACCEL_JAR.exists():
            raise UsageError(f"{ACCEL_JAR} is missing; run make dist")
        return {
            "spark.jars": ACCEL_JAR.resolve().as_uri(),
            "spark.plugins": "io.accel.spark.AccelPlugin",
            # A rescue would rerun a failed native task on Spark, and so hide the failure.
            "spark.accel.rescue": "false",
        }
    if family(engine) == "comet":
        if not runs_on_this_spark(engine):
            raise UsageError(f"{engine} is compared on Spark {COMET_SPARK}, not on {SPARK_LINE}")
        return {
            "spark.driver.extraClassPath": str(maven.jar(*COMET)),
            "spark.plugins": "org.apache.spark.CometPlugin",
            "spark.shuffle.manager": (
                "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager"
            ),
        }
    return {}
