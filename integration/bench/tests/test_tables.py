"""Changes Delta and Iceberg tables with the built jar, and reads them with other libraries."""

import contextlib
import json
from pathlib import Path

import deltalake
import pyarrow as pa
import pytest
from pyiceberg.table import StaticTable

import accel_spark
from bench import engines, formats, lakehouse
from bench.spark import Spark

ROWS = "SELECT id, int(id % 3) AS p, concat('n', id) AS name FROM range({}, {}, 1, 2)"
MERGE = f"""MERGE INTO {{}} t USING ({ROWS.format(2500, 3500)}) s ON t.id = s.id
    WHEN MATCHED AND s.p = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET name = 'new'
    WHEN NOT MATCHED THEN INSERT *"""
CHANGES = [
    f"INSERT INTO {{}} {ROWS.format(0, 3000)}",
    MERGE,
    "UPDATE {} SET name = upper(name) WHERE id % 10 = 1",
    "DELETE FROM {} WHERE id % 10 = 2",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture(scope="module")
def spark(folder):
    conf = {"spark.sql.shuffle.partitions": "2", "spark.accel.mode": "strict"}
    settings = formats.added_to(engines.settings("accel", engines.Resources(2048, conf=conf)))
    with contextlib.closing(Spark(settings, folder)) as engine:
        yield engine.session


@contextlib.contextmanager
def plain(spark):
    spark.conf.set("spark.accel.enabled", "false")
    yield
    spark.conf.unset("spark.accel.enabled")


def create(spark, name, mode, table, properties=None):
    table = formats.NAMESPACE[name] + table
    spark.sql(f"""CREATE TABLE {table} (id BIGINT, p INT, name STRING) USING {name}
        PARTITIONED BY (p) TBLPROPERTIES ({properties or lakehouse.PROPERTIES[name, mode]})""")
    return table


def read_elsewhere(name, path):
    if name == "delta":
        query = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(path))
        return pa.table(query.execute("SELECT id, p, name FROM t"))
    version = Path(path, "metadata", "version-hint.text").read_text()
    return StaticTable.from_metadata(f"{path}/metadata/v{version}.metadata.json").scan().to_arrow()


@pytest.mark.parametrize(("name", "mode"), lakehouse.PROPERTIES)
def test_other_readers_get_sparks_rows(spark, folder, name, mode):
    theirs, ours = (create(spark, name, mode, f"{who}_{mode}") for who in ("spark", "accel"))
    results = [spark.sql(change.format(ours)) for change in CHANGES]
    with plain(spark):
        for change in CHANGES:
            spark.sql(change.format(theirs))
        expected = sorted(map(tuple, spark.table(theirs).collect()))
        assert sorted(map(tuple, spark.table(ours).collect())) == expected
    assert sorted(map(tuple, spark.table(ours).collect())) == expected
    path = folder / ("warehouse" if name == "delta" else "iceberg") / f"accel_{mode}"
    rows = read_elsewhere(name, str(path)).to_pylist()
    assert sorted((row["id"], row["p"], row["name"]) for row in rows) == expected

    with pytest.raises(ValueError, match="the result of a command"):
        accel_spark.compare(results[1])
    profile = json.loads(accel_spark.profile(results[1]).json)
    assert profile["query"].startswith("MERGE INTO")
    assert profile["taskSeconds"] > 0
    assert profile["nativeShare"] > 0
    assert spark.table(ours).count() == len(expected)


@pytest.mark.parametrize("name", formats.NAMES)
def test_inspect_takes_the_live_files(spark, name):
    mapped = "'delta.columnMapping.mode' = 'name'" if name == "delta" else None
    table = create(spark, name, "cow", "inspected", mapped)
    for end in (900, 300):
        spark.sql(
            f"INSERT OVERWRITE {table} SELECT /*+ COALESCE(1) */ * FROM ({ROWS.format(0, end)})"
        )
    spark.sql(f"ALTER TABLE {table} RENAME COLUMN id TO key")
    report = accel_spark.inspect(spark, table, ["key"], "p = 1")
    assert "with 3 row groups and 300 rows" in report
    assert "key: clustering depth 3.0" in report
    assert "p = 1: prunes 2 of 3 row groups" in report
    with pytest.raises(ValueError, match='no column "id"'):
        accel_spark.inspect(spark, table, ["id"])


@pytest.mark.parametrize("name", formats.NAMES)
def test_a_table_is_indexed_by_its_path(spark, folder, name):
    table = create(spark, name, "cow", "indexed")
    spark.sql(CHANGES[0].format(table))
    path = folder / ("warehouse" if name == "delta" else "iceberg") / "indexed"
    report = accel_spark.index(spark, path, ["name"])
    assert report.indexed == report.files > 0
    assert [row.id for row in spark.table(table).where("name = 'n1234'").collect()] == [1234]
    assert accel_spark.drop_index(spark, table)
