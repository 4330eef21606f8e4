"""Compares Python functions on Arrow batches, and results as Arrow, with plain Spark's."""

import re
from collections.abc import Iterator
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from pyspark.sql import functions as f
from pyspark.sql import types

FLAT = [
    "id",
    "if(id % 7 = 0, null, id % 2 = 0) AS b",
    "if(id % 5 = 0, null, smallint(id % 100)) AS i",
    "element_at(array(double('NaN'), -0.0d, 0.0d, id / 3, null), int(id % 5) + 1) AS d",
    "cast(id / -7 AS decimal(12, 2)) AS small",
    "if(id % 9 = 0, null, cast(id AS decimal(38, 0)) * 10000000000000000000000) AS wide",
    "if(id % 3 = 0, null, repeat('é', int(id % 9))) AS s",
    "cast(string(id) AS binary) AS bytes",
    "date_add(date'2020-01-01', int(id)) AS day",
    "if(id % 4 = 0, null, timestamp_seconds(1583600000 + id * 600)) AS at",
    "timestamp_ntz'2020-03-08 02:30:00' + make_dt_interval(0, 0, int(id)) AS local",
    "make_dt_interval(0, 0, 0, id) AS gap",
]
NESTED = [
    "if(id % 3 = 0, null, array(string(id), null)) AS list",
    "if(id % 8 = 0, null, map(string(id), nullif(id % 2, 0))) AS entries",
    """if(id % 4 = 0, null,
        named_struct('a', nullif(id, 1), 'b', if(id = 3, null, array(nullif(id, 2))))) AS struct""",
]
ARROW = "spark.sql.execution.arrow."


@pytest.fixture
def session(spark):
    session = spark.newSession()
    session.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
    session.conf.set(ARROW + "maxRecordsPerBatch", "70")
    session.conf.set(ARROW + "pyspark.enabled", "true")
    return session


def rows(session, count=300, columns=FLAT + NESTED):
    return session.range(0, count, 1, 2).selectExpr(*columns)


def both(session, run):
    """Returns what `run` gives on plain Spark, and with Accel where nothing may fall back."""
    session.conf.set("spark.accel.enabled", "false")
    expected = run()
    session.conf.set("spark.accel.enabled", "true")
    session.conf.set("spark.accel.mode", "strict")
    return expected, run()


def assert_same(session, query, node):
    def run():
        frame = query()
        return repr(frame.collect()), frame._jdf.queryExecution().executedPlan().toString()

    (expected, _), (actual, plan) = both(session, run)
    assert actual == expected
    assert node in plan


def assert_same_error(session, query, pattern):
    def failure():
        with pytest.raises(Exception, match=pattern) as raised:
            query().collect()
        return raised.type, re.search(pattern + ".*", str(raised.value))[0]

    expected, actual = both(session, failure)
    assert actual == expected


def with_size(batches):
    for batch in batches:
        yield batch.append_column("size", pa.array([len(batch)] * len(batch), pa.int32()))


def sized(frame):
    return frame.mapInArrow(with_size, types.StructType([*frame.schema]).add("size", "integer"))


def test_every_type_goes_through_a_pandas_udf(session):
    def query():
        frame = rows(session)
        same = [f.pandas_udf(lambda x: x, c.dataType)(c.name) for c in frame.schema]
        shown = f.pandas_udf(lambda at: at.astype(str), "string")("at")
        return frame.select("*", shown, *same)

    assert_same(session, query, "AccelArrowEvalPython")


def test_arguments_may_be_computed_repeated_named_or_chained(session):
    minus = f.pandas_udf(lambda a, b: a - b, "double")
    twice = f.pandas_udf(lambda a: a * 2, "double")
    size = f.arrow_udf(lambda a: pa.array([len(a)] * len(a), pa.int64()), "long")
    plain = f.udf(lambda s: s and s.upper(), "string", useArrow=True)

    def query():
        x = f.col("id") * 3
        calls = [minus(b=x, a=x + 1), twice(minus(x, x)), twice(f.rand(1)), size(f.lit(1))]
        return rows(session).select("id", plain("s"), *calls).where("id % 3 > 0")

    assert_same(session, query, "AccelArrowEvalPython")


def test_a_udf_may_read_all_its_input_first_and_answer_in_other_batches(session):
    @f.pandas_udf("long")
    def reverse(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        values = pd.concat(list(batches))[::-1]
        return iter([values[:1], values[1:1], values[1:5000], values[5000:]])

    def query():
        # Each task's rows pass the 64 MiB that may wait outside the queue that spills.
        frame = rows(session, 20000, [*FLAT, *NESTED, "repeat(string(id), 1600) AS pad"])
        columns = [reverse("id"), "id", "pad", "s", "b", "list", "struct", "small"]
        return frame.select(f.bit_xor(f.xxhash64(*columns)))

    assert_same(session, query, "AccelArrowEvalPython")


@pytest.mark.parametrize("limit", [("maxRecordsPerBatch", "0"), ("maxBytesPerBatch", "3000")])
def test_map_in_arrow_gets_sparks_batches(session, limit):
    session.conf.set(ARROW + limit[0], limit[1])
    assert_same(session, lambda: sized(rows(session)), "AccelMapInArrow")


def test_map_in_pandas_runs_on_an_empty_partition(session):
    def count(batches):
        yield pd.DataFrame({"n": [sum(map(len, batches))]})

    def query():
        return rows(session).where("id % 200 = 199").mapInPandas(count, "n long")

    assert_same(session, query, "AccelMapInPandas")


@pytest.mark.parametrize("keys", [["d"], ["b", "id % 2"], ["struct.a"], []], ids=str)
def test_apply_in_pandas_gets_sparks_groups(session, keys):
    # Spark's radix sort reorders a group if a key is null, which changes its batches' dtypes.
    session.conf.set("spark.sql.sort.enableRadixSort", "false")

    def describe(key, group):
        text = group.sort_values("id").astype(str).to_csv(index=False)
        return pd.DataFrame({"first": [group["id"].min()], "key": [str(key)], "rows": [text]})

    def query():
        frame = rows(session, 12 if keys == ["struct.a"] else 300)
        groups = frame.groupBy(*map(f.expr, keys)).applyInPandas(
            describe, "first long, key string, rows string"
        )
        return groups.orderBy("first")

    assert_same(session, query, "AccelFlatMapGroupsInPandas")


@pytest.mark.parametrize("where", ["true", "id % 2 = 5"])
def test_apply_in_arrow_takes_groups_that_span_batches_or_none(session, where):
    def query():
        frame = rows(session, 20000, ["id", "id % 3 AS k", "string(id) AS s"]).where(where)
        last = frame.groupBy("k").applyInArrow(lambda t: t.sort_by("id")[-2:], frame.schema)
        return last.orderBy("id")

    assert_same(session, query, "" if where != "true" else "AccelFlatMapGroupsInArrow")


def returning(session, array, declared):
    batch = pa.record_batch([array], ["x"])
    return lambda: rows(session, 4, ["id"]).mapInArrow(lambda _: iter([batch]), declared)


@pytest.mark.parametrize(
    ("array", "declared"),
    [
        (pa.array(["a", None, "ccc"], pa.large_string())[1:], "x string"),
        (pa.array([Decimal("1.255"), None], pa.decimal128(5, 3)), "x decimal(9, 2)"),
        (
            pa.StructArray.from_arrays([[1, 2]], ["a"], mask=pa.array([True, False])),
            "x struct<a: long>",
        ),
    ],
    ids=["large string", "other scale", "field of a null struct"],
)
def test_an_unusual_result_reads_as_in_spark(session, array, declared):
    query = returning(session, array, declared)
    column = "x.a" if "struct" in declared else "x"
    assert_same(session, lambda: query().select("x", column), "AccelMapInArrow")


def test_a_result_that_spark_refuses_fails_alike(session):
    required = returning(session, pa.array([1, None]), "x long NOT NULL")
    assert_same_error(session, required, "Value at index is null")
    assert_same_error(session, returning(session, pa.array([1]), "x string"), "UNSUPPORTED_CALL")
    session.conf.set(ARROW + "pyspark.validateSchema.enabled", "true")
    assert_same_error(session, returning(session, pa.array([1]), "x int"), "ARROW_TYPE_MISMATCH")


def test_an_error_in_a_udf_is_sparks_and_a_limit_hides_it(session):
    @f.pandas_udf("long")
    def fussy(ids: pd.Series) -> pd.Series:
        if ids.max() > 100:
            raise ValueError("too large an id")
        return ids

    def query():
        return session.range(0, 300, 1, 1).select(fussy("id").alias("x")).where("x % 2 = 0")

    assert_same_error(session, query, "ValueError: too")
    assert_same(session, lambda: query().limit(3), "AccelArrowEvalPython")


def test_an_error_in_an_argument_is_sparks(session):
    same = f.pandas_udf(lambda x: x, "long")
    query = lambda: rows(session).select(same(f.expr("1 div (id - 7)")))  # noqa: E731
    assert_same_error(session, query, r"\[DIVIDE_BY_ZERO\]")


def test_a_setting_that_changes_the_batches_leaves_them_to_spark(session):
    session.conf.set(ARROW + "useLargeVarTypes", "true")
    with pytest.raises(Exception, match="useLargeVarTypes is not supported"):
        both(session, lambda: sized(rows(session)).collect())
    assert rows(session).toArrow()["s"].to_pylist() == [row.s for row in rows(session).collect()]


@pytest.mark.parametrize("step", [2, 9, 25])
def test_a_rescue_runs_sparks_operator(session, step, capsys):
    session.conf.set("spark.accel.rescue", "true")
    session.conf.set("spark.accel.test.fault", f"PANIC,{step}")
    session.conf.set(ARROW + "maxRecordsPerBatch", "10000")
    twice = f.pandas_udf(lambda x: x * 2, "long")
    frame = session.range(0, 90000, 1, 1).select(f.sum(twice("id") - f.col("id")))
    assert frame.collect()[0][0] == sum(range(90000))
    frame.explain()
    assert "in a rescue" in capsys.readouterr().out


def made_rows(frame):
    """Returns whether Spark's transition at the root of a finished query made any rows."""
    plan = frame._jdf.queryExecution().executedPlan()
    while plan.nodeName() != "ColumnarToRow":
        plan = plan.children().head()
    return plan.metrics().apply("numInputBatches").value() > 0


@pytest.mark.parametrize(
    "query",
    [rows, lambda s: rows(s).where("id % 2 = 5"), lambda s: rows(s).orderBy(f.desc("id"))],
    ids=["every type", "no rows", "sorted"],
)
def test_to_arrow_and_to_pandas_make_no_rows(session, query):
    session.conf.set("spark.sql.adaptive.enabled", "false")
    (_, expected), (frame, actual) = both(session, lambda: (df := query(session), df.toArrow()))
    assert not made_rows(frame)
    actual.validate(full=True)
    assert actual.schema == expected.schema
    assert repr(actual.to_pylist()) == repr(expected.to_pylist())
    if "Sort" not in frame._jdf.queryExecution().executedPlan().toString():
        assert list(map(len, actual.to_batches())) == list(map(len, expected.to_batches()))
    expected, actual = both(session, lambda: query(session).toPandas())
    pd.testing.assert_frame_equal(actual, expected)
