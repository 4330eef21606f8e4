"""`accel inspect` for Delta and Iceberg tables."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence

from pyspark.sql import SparkSession

from accel_spark import _driver


def inspect(spark: SparkSession, table: str, columns: Sequence[str] = (), where: str = "") -> str:
    """Reports how well the live files of a Delta or Iceberg table let a filter skip data.

    The report has the clustering depth of each of `columns`, and how much the SQL condition `where`
    would prune. The files must be on this machine.
    """
    frame = spark.table(table)
    calls = _driver.calls(frame)
    if calls is None:
        raise RuntimeError("Over Spark Connect, the table's files cannot be inspected.")
    names = columns if isinstance(columns, str) else ",".join(columns)
    command = [sys.executable, "-c", "import accel_command; accel_command.main()", "inspect"]
    done = subprocess.run(
        [*command, "--listing", f"--columns={names}", f"--where={where}"],
        input=calls.listFiles(frame._jdf),
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise ValueError(done.stderr.strip())
    return str(done.stdout)
