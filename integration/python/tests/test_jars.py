"""Tests what the package's jars hold, and what they do when given to spark-submit."""

import os
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pyspark
import pytest

from accel_spark._configure import JARS, PLUGIN, _jar

COMMON = JARS / "accel-common.jar"
THIN = sorted(JARS.glob("accel-spark-*.jar"))
DIST = Path(__file__).parents[3] / "dist"

ON_A_CLUSTER = """
from pyspark.sql import SparkSession

spark = SparkSession.builder.config("spark.accel.rescue", "false").getOrCreate()
# This is planned before any executor can have told the driver that it cannot run Accel.
frame = spark.range(0, 100, 1, 2).selectExpr("sum(id)")
assert frame.collect()[0][0] == 4950
frame.explain()
"""

WITHOUT_ACCEL = """
import accel_spark
from pyspark.sql import SparkSession

try:
    SparkSession.builder.config("spark.accel.mode", "strict").getOrCreate()
except Exception as error:
    print("Strict:", str(error).splitlines()[1])
spark = SparkSession.builder.config("spark.accel.mode", "auto").getOrCreate()
frame = spark.range(100).selectExpr("sum(id)")
assert frame.collect()[0][0] == 4950
assert "Accel" not in frame._jdf.queryExecution().executedPlan().toString()
try:
    accel_spark.compare(frame)
except RuntimeError as error:
    print("Compare:", error)
"""


def submit(folder, application, jar, master="local[1]"):
    """Runs a PySpark application with a jar and Accel's plugin, and returns all that it prints."""
    (folder / "app.py").write_text(application)
    home = Path(pyspark.__path__[0])
    # A local cluster keeps its executors' files under SPARK_HOME.
    (folder / "jars").symlink_to(home / "jars")
    (folder / "bin").symlink_to(home / "bin")
    (folder / "python").symlink_to(home / "python")
    (folder / "RELEASE").touch()
    command = [folder / "bin" / "spark-submit", "--master", master, "--jars", jar]
    command += ["--conf", f"spark.plugins={PLUGIN}", "--conf", "spark.ui.enabled=false", "app.py"]
    env = {**os.environ, "SPARK_HOME": str(folder), "SPARK_SCALA_VERSION": _jar().stem[-4:]}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def assert_plain_spark(printed, reason):
    (warning,) = (line for line in printed.splitlines() if "WARN" in line and "Accel" in line)
    assert f"Accel is off because {reason}" in warning
    assert warning.endswith("Queries run on plain Spark.")
    assert f"spark.accel.mode is strict, and Accel is off because {reason}" in printed
    assert "Compare: Accel is not running in this session" in printed


def test_the_executors_get_the_common_jar(tmp_path):
    printed = submit(tmp_path, ON_A_CLUSTER, _jar(), master="local-cluster[1,1,2048]")
    assert "AccelHashAggregate" in printed
    assert "Accel is off" not in printed
    assert "Lost task" not in printed


@pytest.mark.parametrize(("spark_line", "scala_line"), [("4.0", "2.13"), ("3.5", "2.12")])
def test_a_jar_for_another_spark_or_scala_leaves_plain_spark(tmp_path, spark_line, scala_line):
    jar = JARS / f"accel-spark-{spark_line}_{scala_line}.jar"
    reason = f"{jar.name} is for Spark {spark_line} with Scala {scala_line}, and this is Spark 4.1"
    assert_plain_spark(submit(tmp_path, WITHOUT_ACCEL, jar), reason)


def test_a_thin_jar_without_the_common_jar_leaves_plain_spark(tmp_path):
    printed = submit(tmp_path, WITHOUT_ACCEL, shutil.copy(_jar(), tmp_path))
    assert_plain_spark(printed, "this jar is from the Python package, and accel-common.jar is")


def test_the_common_jar_has_a_sidecar_for_each_linux():
    with ZipFile(COMMON) as jar:
        for arch in ("amd64", "arm64"):
            assert jar.open(f"io/accel/sidecar/linux-{arch}/accel").read(4) == b"\x7fELF"


@pytest.mark.parametrize("thin", THIN, ids=lambda jar: jar.stem)
def test_the_entry_point_loads_on_java_8(thin):
    with ZipFile(thin) as jar:
        names = [name for name in classes(thin) if name.startswith("io/accel/spark/")]
        assert {int.from_bytes(jar.read(name)[6:8], "big") for name in names} == {52}


@pytest.mark.parametrize("thin", THIN, ids=lambda jar: jar.stem)
def test_a_jar_in_dist_is_complete_and_has_only_classes_of_its_own(thin):
    whole = DIST / thin.name
    assert not classes(thin) & classes(COMMON)
    assert entries(whole) == entries(thin) | entries(COMMON)
    in_spark = ("accel/", "Accel", "execution/python/accel/")
    ours = ("io/accel/", *(f"org/apache/spark/sql/{start}" for start in in_spark))
    assert [name for name in classes(whole) if not name.startswith(ours)] == []


def entries(path):
    with ZipFile(path) as jar:
        return set(jar.namelist())


def classes(path):
    return {name for name in entries(path) if name.endswith(".class")}
