"""Runs queries in Sail, a Spark Connect server written in Rust."""

import importlib
import os
import site
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pyspark.sql import SparkSession

from bench import ROOT, answers, dataset
from bench.results import Outcome
from bench.suites import Query

VERSION = "0.7.2"
# Sail, and what PySpark needs to be its client. Only this engine's process loads them.
PACKAGES = [
    f"pysail=={VERSION}",
    "grpcio",
    "grpcio-status",
    "googleapis-common-protos",
    "zstandard",
]
FOLDER = ROOT / "build" / f"sail-{VERSION}"


def install() -> None:
    """Installs Sail into its own folder, unless that exists."""
    if not FOLDER.exists():
        print(f"installing Sail {VERSION}", flush=True)
        with tempfile.TemporaryDirectory(dir=FOLDER.parent) as scratch:
            staged = Path(scratch, "site")
            pip = [sys.executable, "-m", "pip", "--quiet", "install", "--target", str(staged)]
            subprocess.run([*pip, *PACKAGES], check=True)
            staged.rename(FOLDER)


class Sail:
    """A Sail server in this process, and a session on it."""

    def __init__(self, settings: dict[str, str], scratch: Path) -> None:
        site.addsitedir(str(FOLDER))
        os.environ.update(settings, TMPDIR=str(scratch))
        self._server = importlib.import_module("pysail.spark").SparkConnectServer()
        self._server.start()
        _, port = self._server.listening_address
        self._session = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").getOrCreate()
        self._session.conf.set("spark.sql.session.timeZone", "UTC")

    def use(self, folder: Path) -> None:
        """Creates a view for each table of the data set in `folder`, replacing earlier views."""
        for table in dataset.tables(folder):
            self._session.read.parquet(str(table)).createOrReplaceTempView(table.name)

    def run(self, query: Query) -> Outcome:
        """Runs a query, and times it from submitting the text to holding the last row."""
        began = time.perf_counter()
        rows = self._session.sql(query.sql).collect()
        return Outcome(seconds=time.perf_counter() - began, answer=answers.encode(rows))

    def close(self) -> None:
        """Stops the session and the server."""
        self._session.stop()
        self._server.stop()
