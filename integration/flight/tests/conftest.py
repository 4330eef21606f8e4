import os
import subprocess
import sys
from pathlib import Path

import pytest

import flight


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A folder of TPC-H data, with one Parquet file for each table."""
    folder = tmp_path_factory.mktemp("tpch")
    generator = Path(sys.executable).with_name("tpcgen-cli")
    options = ["--quiet", "--scale-factor=0.05", f"--output-dir={folder}"]
    subprocess.run([generator, "tpch", "parquet", *options], check=True)
    return folder


@pytest.fixture(scope="session")
def server(data):
    with flight.serve("--data-dir", data, "--memory", "512MiB") as server:
        yield server


@pytest.fixture
def small_server(data, tmp_path):
    """A server with so little memory that queries spill. Its spill files go to tmp_path."""
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    with flight.serve("--data-dir", data, "--memory", "128MiB", env=env) as server:
        yield server


@pytest.fixture
def context(data):
    return flight.session(data)
