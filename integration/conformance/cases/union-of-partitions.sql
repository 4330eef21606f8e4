-- UNION ALL concatenates its inputs' partitions, or combines them pairwise if the inputs have the same partitioning.
-- all native
CREATE TABLE l (k INT, tag STRING, v INT) USING parquet;
CREATE TABLE r (k INT, tag STRING, w INT) USING parquet;
INSERT INTO l SELECT nullif(id % 11, 10), concat('t', id % 3), nullif(id, 7) FROM range(0, 60, 1, 2);
INSERT INTO r SELECT nullif(id % 9 + 4, 12), concat('t', id % 2), nullif(id * 2, 8) FROM range(0, 25, 1, 2);
SELECT * FROM l UNION ALL SELECT * FROM r UNION ALL SELECT k, 'none', -v FROM l;
SELECT k, tag FROM l UNION SELECT k, tag FROM r;
SELECT count(*) FROM l UNION ALL SELECT sum(w) FROM r UNION ALL SELECT v FROM l;
SELECT /*+ BROADCAST(r) */ * FROM (SELECT * FROM l UNION ALL SELECT * FROM r) u LEFT JOIN r ON u.v = r.w;
SELECT k, count(*) FROM ((SELECT * FROM l DISTRIBUTE BY k) UNION ALL (SELECT * FROM r DISTRIBUTE BY k)) GROUP BY k;
-- ordered
SELECT v FROM (SELECT * FROM l UNION ALL SELECT * FROM r) ORDER BY v DESC LIMIT 7;
SET spark.sql.adaptive.enabled=false;
SELECT k, count(*) FROM ((SELECT * FROM l DISTRIBUTE BY k) UNION ALL (SELECT * FROM r DISTRIBUTE BY k)) GROUP BY k;
