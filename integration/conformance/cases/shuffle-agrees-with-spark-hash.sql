-- A native shuffle sends each type of key to the same partition as Spark, so it can be joined with a shuffle that Spark
-- wrote.
-- all native
CREATE TABLE things (id INT, bo BOOLEAN, t TINYINT, s SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE, d9 DECIMAL(9, 2),
  d18 DECIMAL(18, 4), d38 DECIMAL(38, 10),
  str STRING, bin BINARY, dt DATE, ts TIMESTAMP, ntz TIMESTAMP_NTZ) USING parquet;
INSERT INTO things VALUES
  (1, true, 127, 32767, 2147483647, 9223372036854775807, float('NaN'), double('NaN'), 9999999.99, 99999999999999.9999,
  9999999999999999999999999999.9999999999,
    'a string that is too long to be inlined', X'FF00', DATE'9999-12-31', TIMESTAMP'9999-12-31 23:59:59.999999',
    TIMESTAMP_NTZ'2024-02-29 12:00:00'),
  (2, false, -128, -32768, -2147483648, -9223372036854775808, float('-0.0'), double('-0.0'), -9999999.99, -0.0001,
  -9999999999999999999999999999.9999999999,
    '', X'', DATE'0001-01-01', TIMESTAMP'1969-12-31 23:59:59.999999', TIMESTAMP_NTZ'1900-01-01 00:00:00'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (4, true, 0, 0, 0, 0, 0, 0, 0, 0, 0, 'größe', X'80', DATE'1970-01-01', TIMESTAMP'1970-01-01 00:00:00',
  TIMESTAMP_NTZ'1970-01-01 00:00:00'),
  (5, false, 7, 7, 7, 7, float('-Infinity'), double('Infinity'), 1.5, 1.5, 1.5, 'größe', X'7F', DATE'1970-01-01',
  TIMESTAMP'2001-02-03 04:05:06', NULL);
SET spark.sql.adaptive.enabled=false;
SET spark.sql.shuffle.partitions=7;
SELECT id, spark_partition_id() FROM (SELECT /*+ REPARTITION(bo, t, s, i, l, f, d) */ * FROM things);
SELECT id, spark_partition_id() FROM (SELECT /*+ REPARTITION(d9, d18, d38, str, bin, dt, ts, ntz) */ * FROM things);
SELECT id, spark_partition_id() FROM (SELECT * FROM things DISTRIBUTE BY id * 3, str, id * 3);
SELECT /*+ MERGE(a) */ a.id, b.id FROM things a JOIN (SELECT * FROM things WHERE rand(1) < 2 * rand(2) + 1) b
  ON a.str = b.str AND a.d38 = b.d38;
