"""Runs the "jobs" suite at a tiny scale, with Accel off and on."""

import contextlib

import pytest

from bench import answers, engines, generate, suites
from bench.dataset import Dataset
from bench.spark import Spark

LEFT_TO_SPARK = {
    "reuse": ["InMemoryTableScan"],
    "python_udf": ["BatchEvalPython"],
}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    generate.ensure(Dataset("events", 0.01), folder / "data")
    conf = {
        "spark.sql.shuffle.partitions": "2",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
    }
    settings = engines.settings("accel", engines.Resources(2048, conf=conf))
    with contextlib.closing(Spark(settings, folder)) as engine:
        engine.use(folder / "data")
        yield engine


@pytest.mark.parametrize("query", suites.load("jobs"), ids=lambda query: query.name)
def test_job_gives_sparks_answer_natively(engine, query):
    engine.session.conf.set("spark.accel.enabled", False)
    spark = engine.run(query)
    engine.session.conf.set("spark.accel.enabled", True)
    accel = engine.run(query)
    assert not spark.ran_on("Accel")
    assert spark.answer.rows[0][0] != "0"
    assert answers.difference(spark.answer, accel.answer) is None
    assert accel.left_to_spark("Accel") == LEFT_TO_SPARK.get(query.name, [])
