import json

import pytest
from pyspark.errors import ArithmeticException, IllegalArgumentException
from pyspark.sql.functions import udf

import accel_spark

# These cover each kind of operator and stage boundary.
NATIVE = [
    "SELECT k, sum(x), count(DISTINCT name) FROM sales WHERE id > 5 GROUP BY k ORDER BY k",
    "SELECT /*+ MERGE(a) */ a.name, max(b.x) FROM sales a LEFT JOIN sales b USING (id) GROUP BY 1",
    """SELECT id, rank() OVER (PARTITION BY k ORDER BY x DESC) AS r, upper(name) FROM sales
       WHERE k IN (SELECT k FROM sales WHERE x < (SELECT avg(x) / 2000 FROM sales))
       ORDER BY r, id LIMIT 5""",
]


@pytest.mark.parametrize("query", NATIVE)
def test_a_native_query_agrees(spark, query):
    result = accel_spark.compare(spark.sql(query))
    assert (result.agree, result.fallbacks, result.nondeterminism) == (True, [], [])
    assert str(result).startswith("The answers agree.\nSpark took")
    assert json.loads(accel_spark.profile(spark.sql(query)).json)["nativeShare"] > 0


def test_fallbacks_are_named_and_the_settings_come_back(spark):
    spark.conf.set("spark.accel.mode", "strict")
    try:
        frame = spark.table("sales").where("id < 3").select(udf(str.upper)("name"))
        result = accel_spark.compare(frame)
        assert result.agree
        assert any("EvalPython is not supported" in line for line in result.fallbacks)
        assert spark.conf.get("spark.accel.mode") == "strict"
        assert spark.conf.get("spark.accel.enabled", None) is None
    finally:
        spark.conf.unset("spark.accel.mode")


def test_a_difference_is_shown(spark):
    frame = spark.range(1).selectExpr("reflect('java.lang.System', 'nanoTime')")
    result = accel_spark.compare(frame)
    assert not result.agree
    assert str(result).startswith("The answers DIFFER: Accel lacks Spark's Row(")
    assert "two runs on plain Spark differ" in result.nondeterminism


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELECT rand() FROM range(2)", "it calls rand"),
        ("SELECT id FROM range(2) WHERE current_date() > date'2000-01-01'", "it reads the clock"),
        ("SELECT first(id) FROM range(2)", "first depends on the order of rows"),
        ("SELECT id FROM range(2) LIMIT 1", "it limits rows that are in no order"),
    ],
)
def test_a_query_that_is_not_deterministic_says_so(spark, query, reason):
    assert f"not deterministic: {reason}" in str(accel_spark.compare(spark.sql(query)))


def test_it_says_what_it_cannot_check(spark):
    frame = spark.range(3).orderBy("id").selectExpr("id + 1 AS next").localCheckpoint()
    assert "checkpointed" in str(accel_spark.compare(frame))
    frame = spark.sql("SELECT id + 1 FROM range(3) ORDER BY -id")
    assert accel_spark.compare(frame).unchecked == ["the order by keys that are not selected"]


def test_a_command_is_profiled_and_never_run_again(spark):
    done = spark.sql(
        "CREATE TABLE totals USING parquet AS SELECT k, sum(x) s FROM sales GROUP BY k"
    )
    assert json.loads(accel_spark.profile(done).json)["nativeShare"] > 0
    done = spark.sql("INSERT INTO totals SELECT k, x FROM sales WHERE id = 1")
    with pytest.raises(ValueError, match="the result of a command"):
        accel_spark.compare(done)
    assert accel_spark.profile(done).text.partition(": ")[2].startswith("INSERT INTO totals")
    assert spark.table("totals").count() == 11
    with pytest.raises(IllegalArgumentException, match="it ran no tasks"):
        accel_spark.profile(spark.sql("DROP TABLE totals"))


def test_bad_input(spark):
    with pytest.raises(ArithmeticException, match="DIVIDE_BY_ZERO"):
        accel_spark.compare(spark.sql("SELECT 1 / id FROM range(1)"))
    with pytest.raises(TypeError, match="expected a DataFrame, not str"):
        accel_spark.compare("SELECT 1")
