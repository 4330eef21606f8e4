-- Sort-merge and shuffled hash joins of every type, with and without a residual condition.
-- all native
SET spark.sql.autoBroadcastJoinThreshold=-1;
CREATE TABLE l (k INT, tag STRING, v INT) USING parquet;
CREATE TABLE r (k INT, tag STRING, w INT) USING parquet;
INSERT INTO l SELECT nullif(id % 11, 10), concat('t', id % 3), nullif(id, 7) FROM range(0, 60, 1, 2);
INSERT INTO r SELECT nullif(id % 9 + 4, 12), concat('t', id % 2), nullif(id * 2, 8) FROM range(0, 25, 1, 2);
SELECT /*+ MERGE(r) */ * FROM l INNER JOIN r ON l.k = r.k;
SELECT /*+ MERGE(r) */ * FROM l INNER JOIN r ON l.k + 1 = r.k AND l.tag = r.tag AND v < w;
SELECT /*+ MERGE(r) */ * FROM l LEFT JOIN r ON l.k = r.k;
SELECT /*+ MERGE(r) */ * FROM l LEFT JOIN r ON l.k + 1 = r.k AND l.tag = r.tag AND v < w;
SELECT /*+ MERGE(r) */ * FROM l RIGHT JOIN r ON l.k = r.k;
SELECT /*+ MERGE(r) */ * FROM l RIGHT JOIN r ON l.k + 1 = r.k AND l.tag = r.tag AND v < w;
SELECT /*+ MERGE(r) */ * FROM l FULL JOIN r ON l.k = r.k;
SELECT /*+ MERGE(r) */ * FROM l FULL JOIN r ON l.k + 1 = r.k AND l.tag = r.tag AND v < w;
SELECT /*+ MERGE(r) */ * FROM l SEMI JOIN r ON l.k = r.k;
SELECT /*+ MERGE(r) */ * FROM l SEMI JOIN r ON l.k + 1 = r.k AND l.tag = r.tag AND v < w;
SELECT /*+ MERGE(r) */ * FROM l ANTI JOIN r ON l.k = r.k;
SELECT /*+ MERGE(r) */ * FROM l ANTI JOIN r ON l.k + 1 = r.k AND l.tag = r.tag AND v < w;
SELECT /*+ SHUFFLE_HASH(l) */ * FROM l LEFT JOIN r ON l.k = r.k AND v < w;
SELECT * FROM l WHERE v < 5 OR EXISTS (SELECT 1 FROM r WHERE r.k = l.k AND w > v);
-- Here the left side is the smaller one, so it becomes the build side.
SELECT * FROM r SEMI JOIN l ON l.k = r.k AND v < w;
SELECT * FROM r ANTI JOIN l ON l.k = r.k AND v < w;
SELECT * FROM r WHERE w < 5 OR EXISTS (SELECT 1 FROM l WHERE r.k = l.k AND w > v);
-- Without adaptive execution the sizes are unknown, so the build side is chosen at run time.
SET spark.sql.adaptive.enabled=false;
SELECT * FROM l FULL JOIN r ON l.k = r.k AND v < w;
SELECT * FROM r ANTI JOIN l ON l.k = r.k;
SELECT * FROM l LEFT JOIN (SELECT * FROM r WHERE w < 0) e ON l.k = e.k;
