-- In Spark, reading an approx_percentile compresses its summary, which changes later results of a growing window frame.
-- The answers must match even so.
CREATE TABLE t USING parquet AS SELECT id, hash(id) % 1000 AS x FROM range(300);
SELECT id, approx_percentile(x, 0.5, 10) OVER (ORDER BY id) FROM t;
-- native
SELECT id, approx_percentile(x, 0.5, 10) OVER (ORDER BY id ROWS 100 PRECEDING), approx_percentile(x, 0.3, 10)
  OVER (PARTITION BY id % 2) FROM t;
