-- Aggregates on the values for which releases of Spark give different results.
CREATE TABLE t USING parquet AS SELECT /*+ COALESCE(1) */ * FROM VALUES
  (1, 0.0D), (1, -0.0D), (1, 0.0D), (1, -0.0D), (1, 1D), (1, 1D), (1, 1D),
  (2, double('NaN')), (2, double('NaN')), (2, 5D),
  (3, double('-Infinity')), (3, 1D),
  (4, -1.7e308), (4, 1.7e308),
  (5, 1e200) AS v(k, x);
CREATE TABLE n USING parquet AS SELECT id % 3 AS k, id * id - 40 AS x, string(id * 7) AS s FROM range(0, 90, 1, 1);
-- all native
SELECT k, sort_array(transform(collect_set(x), v -> string(v))) FROM t GROUP BY k;
SELECT k, mode(x) FROM t WHERE k < 3 GROUP BY k;
SELECT k, median(x) FROM t WHERE k > 2 GROUP BY k;
SELECT var_pop(x), covar_pop(x, x) FROM t WHERE k = 5;
SELECT k, collect_set(int(x)), collect_set(x), collect_set(s) FROM n WHERE x < 200 GROUP BY k;
-- Spark 4.3 gives null here.
-- error: DIVIDE_BY_ZERO
SELECT corr(k, x) FROM t WHERE k = 1;
SET spark.sql.legacy.statisticalAggregate=true;
SET spark.sql.ansi.enabled=false;
SELECT k, corr(k, x) FROM n WHERE x < -30 GROUP BY k;
