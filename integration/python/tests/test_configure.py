import os
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import urlparse

import pyspark
import pytest
from pyspark.sql import SparkSession

import accel_spark

PLUGIN = "io.accel.spark.AccelPlugin"
SCRIPTS = Path(sys.executable).parent

APPLICATION = """
import accel_spark
from pyspark.sql import SparkSession

spark = accel_spark.configure(SparkSession.builder).config("spark.ui.enabled", False).getOrCreate()
frame = spark.range(100).selectExpr("sum(id)")
assert frame.collect()[0][0] == 4950
frame.explain()
print(spark.conf.get("spark.jars"), spark.conf.get("spark.plugins"))

# Threads of Java's common pool use the system class loader, which cannot see Accel's jar.
# Queries must work from such a thread too.
java = spark._jvm.java.lang
java.Thread.currentThread().setContextClassLoader(java.ClassLoader.getSystemClassLoader())
assert spark.range(5).count() == 5
"""


def test_the_users_jars_and_plugins_stay():
    builder = SparkSession.builder.config(map={"spark.jars": "a.jar, b.jar", "spark.plugins": "P"})
    options = accel_spark.configure(accel_spark.configure(builder))._options
    assert options["spark.plugins"] == f"P,{PLUGIN}"
    *theirs, ours = options["spark.jars"].split(",")
    assert theirs == ["a.jar", "b.jar"]
    assert Path(ours).name == f"accel-spark-{pyspark.__version__[:3]}_2.13.jar"


def test_under_spark_submit_its_jars_and_plugins_stay(tmp_path):
    (tmp_path / "app.py").write_text(APPLICATION)
    zipfile.ZipFile(tmp_path / "mine.jar", "w").close()
    theirs = "org.apache.spark.sql.connect.SparkConnectPlugin"
    submit = Path(pyspark.__path__[0], "bin", "spark-submit")
    command = [submit, "--jars", "mine.jar", "--conf", f"spark.plugins={theirs}"]
    command += ["--conf", "spark.connect.grpc.binding.port=0"]
    command += ["--conf", "spark.connect.grpc.binding.address=127.0.0.1", "app.py"]
    path = {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env={**os.environ, **path},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "AccelHashAggregate" in done.stdout
    assert "mine.jar," in done.stdout
    assert f"{theirs},{PLUGIN}" in done.stdout


def test_a_version_without_a_jar_gets_one_warning(monkeypatch):
    monkeypatch.setattr(pyspark, "__version__", "4.10.0")
    expected = r"for Spark 3\.5, 4\.0, 4\.1, 4\.2, 4\.3, not 4\.10\.0"
    with pytest.warns(RuntimeWarning, match=expected) as warned:
        builder = accel_spark.configure(SparkSession.builder)
    assert [warning.filename for warning in warned] == [__file__]
    assert not builder._options


def test_a_connect_server_is_not_configured_from_its_client():
    with pytest.warns(RuntimeWarning, match="Spark Connect server"):
        builder = accel_spark.configure(SparkSession.builder.config("spark.remote", "sc://server"))
    assert "spark.plugins" not in builder._options


def test_the_command_is_installed(spark):
    folder = Path(urlparse(spark.table("sales").inputFiles()[0]).path).parent
    printed = subprocess.check_output([SCRIPTS / "accel", "inspect", folder, "--columns", "id"])
    assert b"id: clustering depth 1.0" in printed
