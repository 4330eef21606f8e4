-- Frames that span many batches, that repeat from row to row, or whose results are large.
CREATE TABLE t USING parquet AS SELECT id, id div 9000 p, id div 5000 o, hash(id) v FROM range(0, 20000, 1, 1);
-- all native
SELECT sum(m) FROM (SELECT median(v) OVER () m FROM t);
SELECT p, min(m), max(m), min(a), max(a), max(s) FROM (
  SELECT p, median(v) OVER w m, approx_percentile(v, 0.3) OVER w a, max(string(v)) OVER w s FROM t
  WINDOW w AS (PARTITION BY p)) GROUP BY p;
SELECT o, min(m), max(m) FROM (SELECT o, percentile(v, 0.5) OVER (ORDER BY o RANGE 1 PRECEDING) m FROM t) GROUP BY o;
SELECT sum(hash(id, l)), sum(hash(id, m)) FROM (
  SELECT id, collect_list(v) OVER w l, percentile(v, 0.5) OVER w m FROM t WHERE id < 2000
  WINDOW w AS (ORDER BY id ROWS 600 PRECEDING));
SELECT sum(hash(id, f, m, n, d)) FROM (
  SELECT id, first(s) OVER w f, max(s) OVER w m, lead(s, 250) OVER w n, lag(array(id), 3, sequence(1L, 500L)) OVER w d
  FROM (SELECT id, repeat(string(id), IF(id % 7 = 0, 30000, 1)) s FROM t WHERE id < 600) WINDOW w AS (ORDER BY id));
-- Percentiles of several numeric types, which pass through a partial aggregate's buffers and a shuffle.
SELECT p, percentile(v % 100, 0.3), percentile(float(v % 50 / 3), 0.3), percentile(v / 7, 0.3, id % 3),
  percentile(tinyint(v % 100), 0.3),
  percentile(cast(v % 500 AS DECIMAL(7, 2)), 0.3), percentile(cast(v AS DECIMAL(38, 20)), 0.3)
  FROM (SELECT /*+ REPARTITION(3) */ * FROM t) GROUP BY p;
