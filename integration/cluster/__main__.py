"""Starts a cluster on this machine, checks Accel on it, and removes it again."""

import argparse
import importlib
import os
import shutil
import subprocess
import sys
import time
from typing import Any

from bench import UsageError
from cluster import FOLDER, Check, CheckError

NAMES = ["yarn", "kubernetes", "arm64", "chaos", "locks", "skew"]

# When the shell in these namespaces ends, the kernel removes their processes, mounts and links.
UNSHARE = [
    "unshare",
    "--net",
    "--mount",
    "--uts",
    "--pid",
    "--fork",
    "--mount-proc",
    "--kill-child",
]
INSIDE = 'ip link set lo up && hostname localhost && "$@"; exit $?'


def run(check: Check[Any], name: str, steps: list[str]) -> int:
    """Prints a line for each step, and returns the number that failed."""
    scratch = FOLDER / name
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    failures = 0
    with check.start(scratch) as cluster:
        for step in steps:
            began = time.monotonic()
            try:
                line = f"passed: {check.steps[step](cluster)}"
            except CheckError as error:
                line, failures = f"FAILED: {error}", failures + 1
            print(f"{name} {step} ({time.monotonic() - began:.0f} s) {line}", flush=True)
    print(f"{len(steps) - failures} passed, {failures} failed\nThe logs are in {scratch}.")
    return failures


def main() -> int:
    """Returns 1 if a step failed, or else 0. Exits with 2 if the cluster cannot start."""
    parser = argparse.ArgumentParser(prog="scripts/check-cluster", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--step", action="append", help="a step to run; repeatable; default: all")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    check: Check[Any] = importlib.import_module(f"cluster.{args.name}").CHECK
    steps = args.step or list(check.steps)
    if unknown := set(steps) - set(check.steps):
        parser.error(f"{args.name} has no step {min(unknown)!r}; it has {', '.join(check.steps)}")
    if check.isolated and os.geteuid() != 0:
        parser.error(f"{args.name} needs root, to make namespaces of its own")
    try:
        for prepare in [] if args.inside else check.prepare:
            prepare()
        if check.isolated and not args.inside:
            again = [sys.executable, "-m", "cluster", *sys.argv[1:], "--inside"]
            return subprocess.call([*UNSHARE, "sh", "-c", INSIDE, "sh", *again])
        return 1 if run(check, args.name, steps) else 0
    except (CheckError, UsageError, OSError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    sys.exit(main())
