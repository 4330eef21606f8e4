import accel_spark


def test_an_index_is_built_updated_and_dropped(spark, tmp_path):
    folder = tmp_path / "it's a log"
    rows = spark.range(0, 30_000, 1, 1).selectExpr("md5(string(id)) AS `the text`")
    rows.write.parquet(str(folder))
    first = accel_spark.index(spark, folder, ["`the text`"])
    assert (first.files, first.indexed) == (1, 1)
    assert first.index_bytes < first.table_bytes / 5
    rows.write.mode("append").parquet(str(folder))
    assert str(accel_spark.index(spark, str(folder))).startswith("Indexed 1 of 2 files")
    assert spark.read.parquet(str(folder)).where("`the text` LIKE '%c4ca4238a0%'").count() == 2
    assert [accel_spark.drop_index(spark, folder) for _ in range(2)] == [True, False]
