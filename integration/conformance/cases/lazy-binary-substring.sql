-- A binary substring whose end wraps around takes 2 GiB in Spark, so it must not run on a row that Spark skips.
CREATE TABLE t USING parquet AS SELECT * FROM VALUES
  (X'20', -2147483647, -74983965, CAST(NULL AS BINARY)), (X'2021', 2, 1, X'21') AS v(b, p, n, other);
-- all native
SELECT other = substring(b, p, n) FROM t;
SELECT p FROM t WHERE other NOT BETWEEN b AND substring(b, p, n);
