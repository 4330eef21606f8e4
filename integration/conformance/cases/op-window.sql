-- Ranking, offset and aggregate functions over ROWS and RANGE frames, and the WindowGroupLimit for a filter on a rank.
-- all native
CREATE TABLE t (id INT, g STRING, k INT, v BIGINT, d DECIMAL(6, 2), x DOUBLE, day DATE) USING parquet;
INSERT INTO t SELECT id, CASE id % 4 WHEN 0 THEN NULL WHEN 1 THEN 'a' ELSE 'a rather long name' END,
  nullif(id * 7 % 23, 3),
  IF(id % 3 = 0 OR id % 50 < 9, NULL, id * id % 101), nullif(id * 37 % 200 - 100, 11) * 99.99,
  CASE id % 9 WHEN 0 THEN double('NaN') WHEN 1 THEN -0.0D WHEN 2 THEN NULL ELSE id % 5 END,
  date_add(DATE '2020-02-20', int(id % 31))
  FROM range(0, 9000, 1, 2);
INSERT INTO t VALUES (-1, 'alone', 1, NULL, 9999.99, 1, NULL);
SELECT id, row_number() OVER u, ntile(7) OVER u, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w,
  cume_dist() OVER w,
  rank() OVER (PARTITION BY x ORDER BY d DESC NULLS FIRST, day), sum(d) OVER w, avg(d) OVER (PARTITION BY g),
  count(v) OVER (),
  stddev(v) OVER w, max(g) OVER (ORDER BY x), 100 * v / sum(v) OVER (PARTITION BY g)
  FROM t WINDOW w AS (PARTITION BY g ORDER BY k), u AS (PARTITION BY g ORDER BY k, id);
SELECT id, lag(v) OVER w, lead(v, 2, id) OVER w, lag(g, -3, 'none') OVER w, lead(v, 0) OVER w, lag(v, 99999, -1) OVER w,
  nth_value(v, 3) OVER w,
  lag(v) IGNORE NULLS OVER w, lag(v, 3, 7) IGNORE NULLS OVER w, lead(v) IGNORE NULLS OVER w,
  lead(v + 1, 4, 0) IGNORE NULLS OVER w,
  lead(v, -2) IGNORE NULLS OVER w, lag(v, 0, 5) IGNORE NULLS OVER w, nth_value(v, 2) IGNORE NULLS OVER w,
  last(v, true) OVER w,
  nth_value(v, 2) IGNORE NULLS OVER (PARTITION BY g ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING),
  nth_value(v, 5) IGNORE NULLS OVER (PARTITION BY g ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING
  AND UNBOUNDED FOLLOWING),
  nth_value(v, 2) IGNORE NULLS OVER (PARTITION BY g ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),
  collect_list(v) OVER (PARTITION BY g ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)
  FROM t WINDOW w AS (PARTITION BY g ORDER BY id);
SELECT id, sum(v) OVER (PARTITION BY g ORDER BY k RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING),
  count(*) OVER (PARTITION BY g ORDER BY k DESC RANGE BETWEEN 2 FOLLOWING AND 2 FOLLOWING),
  min(id) OVER (PARTITION BY g ORDER BY d RANGE BETWEEN 150.5 PRECEDING AND 9000 FOLLOWING),
  count(v) OVER (PARTITION BY g ORDER BY x DESC RANGE BETWEEN 1.5 PRECEDING AND CURRENT ROW),
  max(id) OVER (PARTITION BY g ORDER BY day RANGE BETWEEN 9 PRECEDING AND 1 PRECEDING) FROM t WHERE id < 300;
SELECT id,
  max(id) OVER (PARTITION BY g ORDER BY day RANGE BETWEEN INTERVAL '3' DAY PRECEDING AND INTERVAL '0' DAY FOLLOWING)
  FROM t WHERE id < 300;
-- Running totals, two of which exceed 64 bits partway through.
SELECT id, count(g) OVER w, sum(k) OVER w, sum(x) OVER w, sum(d) OVER w, min(d) OVER w, max(day) OVER w,
  min(tinyint(k)) OVER w,
  sum(CAST(abs(d) * 1e11 AS DECIMAL(18, 2))) OVER w, try_sum(v * 10000000000000000) OVER w, first(v) OVER w,
  first(v, true) OVER w, last(v) OVER w,
  last(v, true) OVER p, sum(v) OVER p, count(*) OVER p,
  max(v) OVER (PARTITION BY g ORDER BY k RANGE BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING)
  FROM t WINDOW w AS (PARTITION BY g IS NULL ORDER BY id),
  p AS (PARTITION BY g ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING);
-- Once a frame has reached the partition's end, its bound is not computed, and so does not overflow.
SELECT id, count(*) OVER (ORDER BY id + 2147483640 RANGE BETWEEN UNBOUNDED PRECEDING AND 5 FOLLOWING) FROM t
  WHERE id IN (2, 7);
-- error: ARITHMETIC_OVERFLOW
SELECT id, count(*) OVER (ORDER BY id + 2147483640 RANGE BETWEEN UNBOUNDED PRECEDING AND 5 FOLLOWING) FROM t
  WHERE id IN (3, 7);
SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY k ORDER BY id DESC) AS n FROM t) WHERE n = 1
  UNION ALL SELECT * FROM (SELECT id, rank() OVER (PARTITION BY g ORDER BY d) AS n FROM t) WHERE n <= 20
  UNION ALL SELECT * FROM (SELECT id, dense_rank() OVER (ORDER BY d DESC) AS n FROM t) WHERE n < 3;
-- Spark plans no sort here, because its merge join already sorts the rows. A native hash join does not.
SELECT /*+ MERGE(b) */ a.id, count(*) OVER (PARTITION BY a.k) FROM t a JOIN t b ON a.k = b.id;
-- Spark 3.5 throws a NullPointerException if the default is a column and the partition has too few rows.
-- since: 4.0
SELECT id, lag(v, 3, id) IGNORE NULLS OVER (PARTITION BY g ORDER BY id) FROM t;
