"""These tests use the installed package, with whichever PySpark is installed beside it."""

import os
import sys

import pytest
from pyspark.sql import SparkSession

import accel_spark

os.environ.pop("SPARK_HOME", None)
os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        # A rescue would rerun a failed native task on Spark, and so hide the failure.
        "spark.accel.rescue": "false",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.warehouse.dir": str(folder),
        "spark.ui.port": "0",
        "spark.ui.showConsoleProgress": "false",
    }
    builder = SparkSession.builder.master("local[2]").config(map=settings)
    session = accel_spark.configure(builder).getOrCreate()
    columns = ["id", "id % 10 AS k", "id / 7 AS x", "concat('n', id % 7) AS name"]
    session.range(0, 20000, 1, 2).selectExpr(*columns).write.saveAsTable("sales")
    yield session
    session.stop()
