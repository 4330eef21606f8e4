-- For a NULL threshold, levenshtein gives NULL in Spark's generated code, but Spark's interpreter uses a threshold of
-- 0.
CREATE TABLE t (a STRING, b STRING, n INT) USING parquet;
INSERT INTO t SELECT /*+ COALESCE(1) */ * FROM VALUES ('x', 'y', NULL);
-- Spark compiles these calls.
SELECT max(levenshtein(a, b, n)) FROM t;
SELECT levenshtein(a, b, n), collect_list(levenshtein(a, b, n)) OVER () FROM t;
-- The code that Spark generates for this element_at does not compile, so Spark interprets the whole projection.
SELECT levenshtein(a, b, n), CASE WHEN a <> 'x' THEN element_at(CAST(array(CAST('2024-02-29' AS DATE),
  CAST('1964-11-04' AS DATE), CAST('2036-03-11' AS DATE)) AS ARRAY<DATE>), CAST(7 AS INT)) END FROM t;
-- Spark 4.3 compiles the lambda of transform, and older versions interpret it.
SELECT transform(array(1), i -> levenshtein(a, b, n)) FROM t;
SELECT explode(transform(array(levenshtein(a, b, n)), i -> i)) FROM t;
-- Spark always interprets these calls, so Accel can match it.
-- all native
SELECT collect_list(levenshtein(a, b, n)) FROM t;
SELECT approx_count_distinct(levenshtein(a, b, n)) FROM t;
SELECT zip_with(array(1), array(2), (i, j) -> levenshtein(a, b, n)) FROM t;
SELECT explode(zip_with(array(levenshtein(a, b, n)), array(2), (i, j) -> i)) FROM t;
-- A threshold that cannot be NULL is native anywhere.
SELECT levenshtein(a, b, 1), levenshtein(a, b, coalesce(n, 0)) FROM t;
