-- Grouping sets, ROLLUP and CUBE give Spark's results when Accel first groups by all the keys. It must not do so if an
-- aggregate depends on the order of rows.
-- all native
CREATE TABLE t USING parquet AS SELECT id, nullif(id % 5, 4) AS a, nullif(concat('a long group name ', id % 7),
  'a long group name 3') AS b,
  id % 2 = 0 AS c, int(nullif(id % 11, 0)) AS i, CAST(id / 7 AS DECIMAL(7, 2)) AS small,
  CAST(id / 3 AS DECIMAL(20, 4)) AS large,
  CASE id WHEN 1 THEN 9223372036854775807 WHEN 2 THEN -9223372036854775807 WHEN 71 THEN 5 ELSE 0 END AS edge
  FROM range(0, 9000, 1, 1);
SELECT a, b, c, grouping_id(), count(*), count(i), sum(i), avg(i), min(b), max(small) FROM t GROUP BY ROLLUP (a, b, c);
SELECT a, b, sum(small), avg(small), sum(large), avg(large), try_sum(i), sum(i * 2) FILTER (WHERE c) FROM t
  GROUP BY CUBE (a, b);
SELECT a, b, count(a), sum(i) FROM t GROUP BY GROUPING SETS ((a), (a, b), (a), ());
SELECT a, b, sum(i) FROM t GROUP BY GROUPING SETS ((a), (b));
SELECT a, b FROM t GROUP BY ROLLUP (a, b);
SELECT id, a, count(*), sum(i) FROM t GROUP BY ROLLUP (a, id);
SELECT a, b, sum(i) FROM t WHERE id < 0 GROUP BY ROLLUP (a, b);
SELECT a, b, count(DISTINCT i), sum(i) FROM t GROUP BY ROLLUP (a, b);
SELECT a, c, first(i, true), last(i), try_sum(edge) FROM t GROUP BY ROLLUP (a, c);
SELECT a, avg(d) FROM (SELECT id % 20 AS a, CAST(999999999.99 - id % 2 * 2 AS DECIMAL(11, 2)) AS d
  FROM range(0, 400000, 1, 1)) GROUP BY ROLLUP (a);
