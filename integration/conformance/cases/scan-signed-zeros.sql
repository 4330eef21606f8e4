-- A Parquet filter on 0.0 skips a row group whose dictionary holds only -0.0, and the reverse, as it does in Spark.
-- all native
CREATE TABLE t USING parquet AS SELECT id, double(IF(id % 2 = 0, '-0.0', '-5')) AS negative,
  float(IF(id % 2 = 0, '-0.0', '-5')) AS short,
  double(IF(id % 2 = 0, '0.0', '5')) AS positive, double(IF(id % 2 = 0, '0.0', '-0.0')) AS either
  FROM range(0, 100, 1, 1);
SELECT id FROM t WHERE negative = 0;
SELECT id FROM t WHERE negative IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
SELECT id FROM t WHERE negative >= 0;
SELECT id FROM t WHERE negative <= 0;
SELECT id FROM t WHERE short = 0F OR id = 1000;
SELECT id FROM t WHERE positive = double('-0.0');
SELECT id FROM t WHERE positive = 0 AND either = 0;
