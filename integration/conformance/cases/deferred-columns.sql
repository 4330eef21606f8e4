-- A computed column is evaluated only where it is first used, so a row that a filter or a join drops earlier raises no
-- error.
-- all native
CREATE TABLE ads (k INT, clicks INT, views INT) USING parquet;
INSERT INTO ads SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 1, 2), (2, 0, 0), (3, 5, 1);
CREATE TABLE raw (k INT, code STRING, tags ARRAY<INT>) USING parquet;
INSERT INTO raw SELECT /*+ COALESCE(1) */ * FROM VALUES (2, 'n/a', array()), (1, '10', array(1, 2)),
  (3, NULL, array(3));
CREATE TABLE live USING parquet AS SELECT * FROM VALUES (1, 5), (1, 50), (3, 5) AS v(k, least);
CREATE TEMPORARY VIEW parsed AS SELECT k, cast(code AS INT) AS c, tags FROM raw;

SELECT k, sum(clicks) / sum(views) AS rate FROM ads GROUP BY k HAVING sum(views) > 0;
SELECT k, sum(clicks) / sum(views) AS rate FROM ads GROUP BY k HAVING sum(views) > 0 AND rate > 1;
SELECT k, sum(clicks) / sum(views) AS rate, 10 div sum(views) AS n FROM ads GROUP BY k
  HAVING max(k) <> 2 AND n > 0 AND rate IS NOT NULL;
SELECT k, sum(clicks) / sum(views) FROM ads GROUP BY ROLLUP(k) HAVING sum(views) > 0 ORDER BY 2;
-- error: DIVIDE_BY_ZERO
SELECT k, sum(clicks) / sum(views) AS rate FROM ads GROUP BY k HAVING sum(views) >= 0;
-- error: DIVIDE_BY_ZERO
SELECT k, sum(clicks) / sum(views) AS rate FROM ads GROUP BY k HAVING rate > 1 AND sum(views) > 0;

SELECT /*+ BROADCAST(live) */ k, c FROM parsed JOIN live USING (k);
SELECT /*+ BROADCAST(live) */ * FROM live JOIN parsed USING (k);
-- error: CAST_INVALID_INPUT
SELECT /*+ BROADCAST(live) */ p.k, c FROM parsed p JOIN live ON p.k = live.k AND coalesce(c, 9) > least;
SELECT /*+ BROADCAST(live) */ p.k, c FROM parsed p JOIN live ON p.k <= live.k AND p.k >= live.k;
SELECT /*+ BROADCAST(live) */ k, if(least > 0, c, -1) FROM parsed LEFT JOIN live USING (k);
SELECT /*+ BROADCAST(live) */ k, c FROM live RIGHT JOIN parsed USING (k) WHERE least > 0 OR k > 2;
SELECT /*+ BROADCAST(ads, live) */ sum(c) FROM parsed JOIN ads USING (k) JOIN live USING (k);
SELECT /*+ BROADCAST(live) */ k, rate FROM (SELECT k, sum(clicks) / sum(views) AS rate FROM ads
  GROUP BY k) JOIN live USING (k);
SELECT k, c FROM parsed WHERE k > 2 OR k IN (SELECT k FROM live);
-- error: CAST_INVALID_INPUT
SELECT /*+ BROADCAST(live) */ k, c FROM parsed LEFT JOIN live USING (k);
-- error: CAST_INVALID_INPUT
SELECT /*+ BROADCAST(live) */ p.k FROM parsed p JOIN live ON c = least;

SELECT c, tag FROM parsed LATERAL VIEW explode(tags) t AS tag;
-- error: CAST_INVALID_INPUT
SELECT c, v FROM parsed LATERAL VIEW stack(2, k, -k) t AS v WHERE v % 2 <> 0;
-- error: CAST_INVALID_INPUT
SELECT c, tag FROM parsed LATERAL VIEW explode(if(k = 2, array(), tags)) t AS tag;
