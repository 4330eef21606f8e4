"""The `accel` command. It is outside the package accel_spark, to avoid importing PySpark."""

import os
import platform
import sys
from pathlib import Path


def main() -> None:
    """Replaces this process with the binary for this platform."""
    machine = platform.machine().lower()
    target = f"{sys.platform}-{ {'x86_64': 'amd64', 'aarch64': 'arm64'}.get(machine, machine) }"
    binary = Path(__file__).with_name("accel_spark") / "bin" / target / "accel"
    if not binary.exists():
        sys.exit(f"accel: this package has no binary for {target}")
    os.execv(binary, ["accel", *sys.argv[1:]])
