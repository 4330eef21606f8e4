"""Accel on YARN and HDFS, with both of YARN's memory checks on."""

import contextlib
import itertools
import re
from collections import defaultdict
from typing import Any

from cluster import Check, CheckError, driver, expect, hadoop, leaks, processes, submit
from cluster.hadoop import Hadoop

SHUFFLE_SERVICE = {
    "spark.shuffle.service.enabled": "true",
    # On a single node, executors would otherwise read each other's files directly.
    "spark.shuffle.readHostLocalDisk": "false",
}
DYNAMIC = SHUFFLE_SERVICE | {
    "spark.dynamicAllocation.enabled": "true",
    "spark.dynamicAllocation.executorIdleTimeout": "10s",
    "spark.dynamicAllocation.maxExecutors": "2",
}
PUSH = SHUFFLE_SERVICE | {
    "spark.shuffle.push.enabled": "true",
    "spark.shuffle.push.mergersMinStaticThreshold": "1",
    "spark.shuffle.push.finalize.timeout": "1s",
}
ODD_SETTINGS = {
    "spark.executor.extraJavaOptions": "-Xms1g",
    "spark.memory.offHeap.size": "7g",
    "spark.io.encryption.enabled": "true",
}


def enforcement(cluster: Hadoop) -> str:
    """Shows that this YARN does kill a container, so that the other steps prove something."""
    small = {"spark.yarn.am.memory": "512m", "spark.yarn.maxAppAttempts": "1"}
    log = cluster.scratch / "enforcement.log"
    application = ["--class", "Heap", str(cluster.jar), str(log.with_suffix(".tsv")), "rdd"]
    with contextlib.suppress(CheckError):
        submit.submit(cluster.settings | small, application, log, **cluster.environment)
    expect(cluster.killed(), "YARN let a container exceed its virtual memory")
    return "YARN kills plain Spark's default application master for its virtual memory"


def client(cluster: Hadoop) -> str:
    """TPC-H with the default sizes, the shuffle service and dynamic allocation."""
    found, seen = _watched(cluster, "client", DYNAMIC, ["tpch", "secrets", "elastic"])
    # This shows that the watcher would notice if encryption failed.
    expect(_has_both_kinds(seen.leaks), "the watcher missed text that is in the clear")
    elastic = found["elastic"]
    expect(elastic["executors"] > 1, "a large scan drew no further executor")
    expect(elastic["scalable_share"] > 0.3, "the profile does not say that more would help")
    return (
        f"{found['tpch']} queries are right and native. A scan drew {elastic['executors']} "
        f"executors, which went back in {elastic['idle_seconds']:.0f} s; its profile says that "
        f"more would cut {elastic['scalable_share']:.0%}. {_peaks(cluster)}"
    )


def encrypted(cluster: Hadoop) -> str:
    """TPC-H in cluster mode, with I/O encryption, authentication and network encryption."""
    # The driver's container also holds Python, whose virtual memory counts too.
    mode = {"spark.submit.deployMode": "cluster", "spark.driver.memoryOverhead": "3g"}
    found, seen = _watched(cluster, "encrypted", submit.ENCRYPTION | mode, ["tpch", "secrets"])
    expect(_has_both_kinds(seen.files), "the watcher saw no shuffle file, or no spill file")
    expect(not seen.leaks, f"these files hold text in the clear: {sorted(seen.leaks)}")
    return (
        f"{found['tpch']} queries are right and native, and none of {len(seen.files)} files holds "
        f"the known text. {_peaks(cluster)}"
    )


def heap(cluster: Hadoop) -> str:
    """Jobs that keep 60% of the heap live. Push-based shuffle is on."""
    one = {"spark.executor.instances": "1"}
    return _as_without_accel(cluster, "heap", PUSH | one, ["rdd", "mllib", "cache"])


def settings(cluster: Hadoop) -> str:
    """A large -Xms, a leftover off-heap size, encryption, and stage-level resource profiles."""
    one = {"spark.dynamicAllocation.maxExecutors": "1"}
    return _as_without_accel(cluster, "settings", DYNAMIC | ODD_SETTINGS | one, ["rdd", "profiles"])


def _watched(
    cluster: Hadoop, name: str, more: dict[str, str], jobs: list[str]
) -> tuple[dict[str, Any], leaks.Seen]:
    conf = cluster.settings | submit.ACCEL | submit.NO_RESCUES | more
    # The shuffle service removes an earlier application's files only after that has ended.
    earlier = "usercache/*/appcache/application_*"
    processes.wait_until(lambda: not any(cluster.local_dir.glob(earlier)), "an empty local folder")
    with leaks.watch(cluster.local_dir, driver.SECRET.encode()) as seen:
        found = submit.run_jobs(conf, jobs, cluster.scratch / f"{name}.log", **cluster.environment)
    _expect_no_kill(cluster)
    # The application's own source has the text.
    seen.leaks.discard("driver.py")
    return found, seen


def _has_both_kinds(names: set[str]) -> bool:
    return all(any(n.startswith(kind) for n in names) for kind in ("shuffle_", "accel-spill-"))


def _as_without_accel(cluster: Hadoop, name: str, more: dict[str, str], jobs: list[str]) -> str:
    """Runs jobs of Heap.java without and with Accel. Their answers and containers must be equal."""
    jar, runs = cluster.jar, []
    for label, plugin in (("spark", {}), ("accel", submit.ACCEL | submit.NO_RESCUES)):
        log = cluster.scratch / f"{name}-{label}.log"
        report = log.with_suffix(".tsv")
        conf = cluster.settings | {"spark.sql.shuffle.partitions": "8"} | more | plugin
        submit.submit(conf, ["--class", "Heap", jar, report, *jobs], log, **cluster.environment)
        _expect_no_kill(cluster)
        expect("Lost executor" not in log.read_text(), f"an executor was lost; see {log}")
        rows = [line.split("\t") for line in report.read_text().splitlines()]
        expect(all(row[2] == str(bool(plugin)).lower() for row in rows), f"see {report}")
        runs.append(([row[:2] for row in rows], _requested(cluster)))
    expect(runs[0] == runs[1], f"Spark had {runs[0]}, but Accel {runs[1]}")
    return (
        f"{', '.join(jobs)} give the same answers, in containers of {runs[1][1]} MiB with and "
        f"without Accel. {_peaks(cluster)}"
    )


def _expect_no_kill(cluster: Hadoop) -> None:
    ours = [line for line in cluster.killed() if _last_application(cluster) in line]
    expect(not ours, f"YARN killed a container: {ours[:1]}")


def _last_application(cluster: Hadoop) -> str:
    """Returns the id of the latest application, as it appears in the ids of its containers."""
    return max(cluster.log_dir.iterdir()).name.removeprefix("application")


def _requested(cluster: Hadoop) -> list[int]:
    """Returns the memory that the last application requested for each resource profile."""
    master = min(max(cluster.log_dir.iterdir()).iterdir()) / "stderr"
    sizes = re.findall(r"ResourceProfile Id: (\d+), each with .* and (\d+) MB", master.read_text())
    return [int(size) for _, size in sorted(set(sizes))]


def _peaks(cluster: Hadoop) -> str:
    """Says how close the last application's containers came to YARN's two limits."""
    size = r"([\d.]+ [KMG]?)B"
    usage = (
        rf"{_last_application(cluster)}(\w+): {size} of {size} physical.*; {size} of {size} virt"
    )
    physical, virtual = [], defaultdict(list)
    for container, *sizes in re.findall(usage, cluster.node_log.read_text()):
        resident, memory, mapped, addresses = map(_bytes, sizes)
        physical.append(resident / memory)
        virtual[container].append(mapped / addresses)
    # A JVM counts twice for an instant as it starts a process, and YARN overlooks that.
    lasting = [min(pair) for shares in virtual.values() for pair in itertools.pairwise(shares)]
    return (
        f"Containers reached {max(physical):.0%} of the physical limit, and "
        f"{max(lasting):.0%} of the virtual one."
    )


def _bytes(size: str) -> float:
    number, _, unit = size.partition(" ")
    return float(number) * 1024.0 ** " KMG".find(unit)


CHECK = Check(
    prepare=[hadoop.jars, submit.prepare_tpch],
    start=hadoop.start,
    steps={
        "enforcement": enforcement,
        "client": client,
        "encrypted": encrypted,
        "heap": heap,
        "settings": settings,
    },
)
