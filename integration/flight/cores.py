"""The suite `flight` of `make bench`: TPC-H through the Flight server, on one core and on two."""

import statistics
import time
from pathlib import Path

import pyarrow as pa

from bench import chosen
from flight import difference, plan_of, serve, session, tpch


def run(data: Path, names: list[str] | None, runs: int, memory_mib: int) -> list[str]:
    """Prints a table in Markdown, and returns a fault for each answer that the cores change."""
    texts = tpch()
    names = chosen("flight", names, texts)
    context = session(data)
    plans = {name: plan_of(context, texts[name]) for name in names}
    # Read the files once, so that both servers find them in the page cache.
    for file in data.rglob("*.parquet"):
        file.read_bytes()
    one, two = (_measure(data, plans, cores, runs, memory_mib) for cores in (1, 2))
    seconds = {name: (one[name][0], two[name][0]) for name in plans}
    seconds["Total"] = sum(s for s, _ in one.values()), sum(s for s, _ in two.values())
    print("| Query | One core, s | Two cores, s | Speed-up |\n|---|---:|---:|---:|")
    for name, (slow, fast) in seconds.items():
        print(f"| {name} | {slow:.2f} | {fast:.2f} | {slow / fast:.2f} |")
    return [
        f"{name} has another answer on two cores than on one"
        for name in plans
        if difference(one[name][1], two[name][1])
    ]


def _measure(
    data: Path, plans: dict[str, bytes], cores: int, runs: int, memory_mib: int
) -> dict[str, tuple[float, pa.Table]]:
    """Returns each plan's median time, and its answer."""
    results = {}
    with serve("--data-dir", data, "--memory", f"{memory_mib}MiB", "--cores", str(cores)) as server:
        for name, plan in plans.items():
            seconds = []
            for _ in range(runs):
                began = time.perf_counter()
                answer = server.run(plan)
                seconds.append(time.perf_counter() - began)
            results[name] = statistics.median(seconds), answer
    return results
