"""A short check of the built jar, which `make test-release` runs on any release of Spark."""

import json
import re
import urllib.request
from contextlib import contextmanager

import pytest
from pyspark.sql.functions import pandas_udf

import accel_spark

AGGREGATE = "SELECT k, sum(id), count(DISTINCT name) FROM sales GROUP BY k"
# For each native operator, a query that must use it.
QUERIES = {
    "AccelScan": "SELECT id, upper(name) FROM sales WHERE id % 997 = 1",
    "AccelExchange": "SELECT /*+ REPARTITION(3, k) */ id, name FROM sales WHERE id < 50",
    "AccelBroadcastHashJoin": """SELECT /*+ BROADCAST(b) */ a.id, b.name
        FROM sales a JOIN sales b ON a.k = b.id WHERE a.id < 50""",
    "AccelHashAggregate": AGGREGATE,
    "AccelWindow": """SELECT id, sum(id) OVER (PARTITION BY k ORDER BY id) FROM sales
        WHERE id < 50""",
}
FALLS_BACK = "SELECT reflect('java.lang.Long', 'toHexString', id) FROM sales"


@contextmanager
def setting(spark, key, value):
    spark.conf.set(key, value)
    try:
        yield
    finally:
        spark.conf.unset(key)


def plain(spark):
    return setting(spark, "spark.accel.enabled", "false")


def strict(spark):
    """In strict mode, a query fails if any of it would run on Spark."""
    return setting(spark, "spark.accel.mode", "strict")


def last_plan(spark):
    """Returns the names of the nodes in the latest query's final plan."""
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    store = spark._jsparkSession.sharedState().statusStore()
    nodes = store.planGraph(store.executionsList().last().executionId()).allNodes()
    return " ".join(nodes.apply(i).name() for i in range(nodes.size()))


@pytest.mark.parametrize("operator", ["Window", "HashAggregate", "SortMergeJoin", "Union"])
def test_spark_runs_an_operator_between_native_shuffles(spark, operator):
    query = """SELECT /*+ MERGE(b) */ b.name, sum(r) FROM (
            SELECT id, rank() OVER (PARTITION BY k ORDER BY id) r FROM sales
            UNION ALL (SELECT id, k FROM sales DISTRIBUTE BY name))
        JOIN sales b USING (id) GROUP BY 1 ORDER BY 2, 1"""
    with plain(spark):
        expected = spark.sql(query).collect()
    with setting(spark, "spark.accel.disabledOperators", operator):
        assert spark.sql(query).collect() == expected
        assert "AccelExchange" in last_plan(spark)


def test_spark_runs_a_whole_stage_between_native_shuffles(spark):
    query = """SELECT k, count(DISTINCT name), hll_sketch_estimate(hll_sketch_agg(id))
        FROM sales GROUP BY k ORDER BY k"""
    with plain(spark):
        expected = spark.sql(query).collect()
    assert spark.sql(query).collect() == expected
    assert "AccelExchange" in last_plan(spark)


@pytest.mark.parametrize("operator", QUERIES)
def test_a_native_operator_gives_sparks_answer(spark, operator):
    with plain(spark):
        expected = sorted(spark.sql(QUERIES[operator]).collect())
        assert "Accel" not in last_plan(spark)
    with strict(spark):
        assert sorted(spark.sql(QUERIES[operator]).collect()) == expected != []
        assert operator in last_plan(spark)


def test_spark_reads_a_partitioned_write_back(spark, tmp_path):
    rows = spark.sql("SELECT id, x, name FROM sales WHERE id < 500")
    rows.write.partitionBy("name").parquet(str(tmp_path / "table"))
    plan = last_plan(spark)
    with plain(spark):
        written = spark.read.parquet(str(tmp_path / "table"))
        assert sorted(written.collect()) == sorted(rows.select("*").collect())
    assert len(list(tmp_path.glob("table/name=*"))) == 7
    assert "AccelWrite" in plan


def test_an_ansi_error_is_sparks(spark):
    def failure():
        with pytest.raises(Exception, match="DIVIDE_BY_ZERO") as raised:
            spark.sql("SELECT sum(id div k) FROM sales").collect()
        # Some releases wrap the error in one that names the task, which differs from run to run.
        return raised.type, re.search(r"\[DIVIDE_BY_ZERO\].*", str(raised.value))[0]

    with setting(spark, "spark.sql.ansi.enabled", "true"):
        with plain(spark):
            expected = failure()
        with strict(spark):
            assert failure() == expected
            assert "AccelHashAggregate" in last_plan(spark)


def test_explain_says_why_an_operator_falls_back(spark):
    text = spark.sql(f"EXPLAIN {FALLS_BACK}").first()[0]
    _, section = text.split("== Extended Information (native execution) ==")
    assert any(line.startswith("Spark ") and "reflect" in line for line in section.splitlines())


def test_compare(spark):
    native = accel_spark.compare(spark.sql(AGGREGATE))
    assert (native.agree, native.fallbacks) == (True, [])
    mixed = accel_spark.compare(spark.sql(f"{FALLS_BACK} WHERE id < 20"))
    assert mixed.agree
    assert any("reflect" in line for line in mixed.fallbacks)


def test_a_profile_is_also_in_the_accel_tab(spark):
    profile = json.loads(accel_spark.profile(spark.sql(AGGREGATE)).json)
    assert profile["nativeShare"] > 0
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    tab = f"{spark.sparkContext.uiWebUrl}/accel"
    assert f"/accel/query/?id={profile['id']}" in direct.open(f"{tab}/").read().decode()
    page = direct.open(f"{tab}/query/?id={profile['id']}").read().decode()
    # Which nodes are expensive enough to be listed depends on timing.
    listed = [node["name"] for node in profile["nodes"]]
    assert listed
    assert re.findall(r"<td><b>([^<]*)</b><br/>", page) == listed
    assert json.load(direct.open(f"{tab}/query/json/?id={profile['id']}")) == profile


def test_a_cached_table_reads_back_on_either_engine(spark):
    rows = spark.sql("SELECT id, x, name, array(k) FROM sales WHERE id < 5000")
    with plain(spark):
        expected = sorted(rows.where("id > 4500").collect())
    try:
        assert sorted(rows.cache().where("id > 4500").collect()) == expected
        assert "AccelCacheScan" in last_plan(spark)
        with plain(spark):
            assert sorted(rows.where("id > 4500").collect()) == expected
    finally:
        rows.unpersist()


def test_python_gets_sparks_arrow_batches(spark):
    def describe(key, group):
        return group.assign(k=key[0], size=group["size"].sum()).nlargest(2, "id")

    def run():
        rows = spark.table("sales").where("id % 9 > 0").withColumn("size", size("name"))
        mapped = rows.mapInPandas(lambda batches: (b[1:] for b in batches), rows.schema)
        groups = mapped.groupBy("k").applyInPandas(describe, rows.schema)
        return groups.orderBy("id").toPandas()

    size = pandas_udf(lambda names: names.str.len() + len(names), "long")
    arrow = "spark.sql.execution.arrow"
    with setting(spark, f"{arrow}.maxRecordsPerBatch", "900"):
        with plain(spark):
            expected = run()
        with strict(spark), setting(spark, f"{arrow}.pyspark.enabled", "true"):
            assert run().equals(expected)
            assert "AccelFlatMapGroupsInPandas" in last_plan(spark)
