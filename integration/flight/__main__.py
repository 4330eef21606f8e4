"""Times DataFusion's optimised TPC-H plans in DataFusion and in Accel, each on one core."""

import argparse
import os
import sys
import time
from pathlib import Path

from adbc_driver_flightsql import dbapi

from flight import difference, plan_of, serve, session, tpch


def main() -> int:
    """Prints a table in Markdown. Returns 1 if an answer differs."""
    parser = argparse.ArgumentParser(prog="scripts/bench-flight", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder written by `scripts/gen-data tpch`")
    parser.add_argument(
        "--memory", default="8GiB", help="Accel's memory limit (DataFusion has none); default: 8GiB"
    )
    options = parser.parse_args()
    if not (options.data / "lineitem").is_dir():
        parser.error(f"{options.data} does not hold TPC-H")
    # Pin every existing thread to one core. Later threads, and the server, inherit the affinity.
    core = {max(os.sched_getaffinity(0))}
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), core)
    # Read the files once, so that both engines find them in the page cache.
    for file in options.data.rglob("*.parquet"):
        file.read_bytes()
    context, totals, wrong = session(options.data), [0.0, 0.0], 0
    print("| Query | DataFusion, s | Accel, s | Answer |\n|---|---:|---:|---|")
    with (
        serve("--data-dir", options.data, "--memory", options.memory) as server,
        dbapi.connect(server.uri, autocommit=True) as connection,
        connection.cursor() as cursor,
    ):
        for name, sql in tpch().items():
            frame, plan = context.sql(sql), plan_of(context, sql)
            began = time.perf_counter()
            cursor.execute(plan)
            got = cursor.fetch_arrow_table()
            between = time.perf_counter()
            want = frame.to_arrow_table()
            theirs, ours = time.perf_counter() - between, between - began
            totals = [totals[0] + theirs, totals[1] + ours]
            found = difference(want, got, ordered=False)
            wrong += found is not None
            print(f"| {name} | {theirs:.2f} | {ours:.2f} | {found or 'same'} |", flush=True)
    print(f"| Total | {totals[0]:.1f} | {totals[1]:.1f} | |")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
