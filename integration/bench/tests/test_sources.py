import os
import subprocess
import sys

from bench import ROOT


def test_files_and_tables_on_s3_are_scanned_natively():
    # The check runs in a child process, since it needs a new JVM that has the connectors' jars.
    options = [
        "--scale=0.1",
        "--queries=14",
        "--source=s3",
        "--source=delta-s3",
        "--source=iceberg-s3",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "bench.sources", *options],
        env=os.environ | {"PYTHONPATH": str(ROOT / "integration")},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    assert done.stdout.endswith(
        "s3 q14: right\ndelta-s3 q14: right\niceberg-s3 q14: right\n0 faults\n"
    )
