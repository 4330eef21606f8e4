"""Tests rescues under PySpark's actions, which take other paths through Spark than Scala's."""

import json

import pytest
from pyspark.sql import functions

import accel_spark

ROWS = 300_000
# Values of spark.accel.test.fault: a task panics before its first row, or after delivering some.
EARLY, LATE = "PANIC,2", "PANIC,60"


@pytest.fixture
def failing(spark):
    """Returns a function that makes a DataFrame whose native tasks fail with the given fault."""

    def numbers(fault):
        session = spark.newSession()
        session.conf.set("spark.accel.rescue", "true")
        session.conf.set("spark.accel.test.fault", fault)
        session.conf.set("spark.sql.execution.arrow.pyspark.enabled", "true")
        session.conf.set("spark.sql.execution.arrow.pyspark.fallback.enabled", "false")
        return session.range(0, ROWS, 1, 1).selectExpr("id + 1 AS n", "repeat('x', 60) AS s")

    return numbers


@pytest.mark.parametrize(
    "action",
    [lambda df: df.toPandas()["n"].tolist(), lambda df: [row.n for row in df.toLocalIterator()]],
    ids=["toPandas", "toLocalIterator"],
)
def test_a_rescued_action_delivers_each_row_once(failing, action, capsys):
    df = failing(LATE)
    assert action(df) == list(range(1, ROWS + 1))
    df.explain()
    assert "in a rescue" in capsys.readouterr().out


def test_a_udf_above_a_rescued_fragment_counts_each_row_once(failing):
    df = failing(LATE)
    calls = df.sparkSession.sparkContext.accumulator(0)
    counted = functions.udf(lambda n: calls.add(1) or n, "long")
    assert df.agg(functions.max(counted("n"))).first()[0] == ROWS
    assert calls.value == ROWS


def test_an_rdd_is_rescued_only_before_its_first_row(failing):
    assert failing(EARLY).select("n").rdd.count() == ROWS
    with pytest.raises(Exception, match="an injected fault"):
        failing(LATE).rdd.count()


def test_the_profile_and_a_comparison_show_a_rescue(failing):
    (rescue,) = json.loads(accel_spark.profile(failing(LATE)).json)["rescues"]
    assert rescue["tasks"] == 1
    assert "an injected fault" in rescue["cause"]
    result = accel_spark.compare(failing(EARLY).limit(3))
    assert result.agree
    assert any("in a rescue" in line for line in result.fallbacks)
