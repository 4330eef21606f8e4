-- Joins with no equality keys: broadcast nested-loop joins that build on either side, and Cartesian products.
-- all native
CREATE TABLE l (id INT, x DOUBLE) USING parquet;
CREATE TABLE r (id INT, x DOUBLE) USING parquet;
INSERT INTO l VALUES (1, 0.0), (2, double('NaN')), (3, 5), (4, NULL), (9, -1);
INSERT INTO r VALUES (1, -0.0D), (2, double('NaN')), (5, 2), (NULL, NULL);
SELECT /*+ BROADCAST(r) */ 1, l.id, r.id FROM l CROSS JOIN r
  UNION ALL SELECT /*+ BROADCAST(l) */ 2, l.id, r.id FROM l JOIN r ON l.x < r.x
  UNION ALL SELECT /*+ BROADCAST(r) */ 3, l.id, r.id FROM l LEFT JOIN r ON l.id < r.id
  UNION ALL SELECT /*+ BROADCAST(l) */ 4, l.id, r.id FROM l RIGHT JOIN r ON l.id < r.id
  UNION ALL SELECT /*+ BROADCAST(r) */ 5, l.id, 0 FROM l LEFT SEMI JOIN r ON l.id < r.id
  UNION ALL SELECT /*+ BROADCAST(r) */ 6, l.id, 0 FROM l LEFT ANTI JOIN r ON l.id < r.id
  UNION ALL SELECT 7, id, 0 FROM l WHERE id = 9 OR EXISTS (SELECT 1 FROM r WHERE r.id > l.id + 2);
-- Whether a broadcast row is unmatched depends on every partition of the other side.
SELECT /*+ BROADCAST(l) */ 1, l.id, r.id FROM l LEFT JOIN r ON l.id < r.id
  UNION ALL SELECT /*+ BROADCAST(r) */ 2, l.id, r.id FROM l FULL JOIN r ON l.id < r.id
  UNION ALL SELECT /*+ BROADCAST(l) */ 3, l.id, 0 FROM l LEFT SEMI JOIN r ON l.id < r.id
  UNION ALL SELECT /*+ BROADCAST(l) */ 4, l.id, 0 FROM l LEFT ANTI JOIN r ON l.id < r.id
  UNION ALL SELECT /*+ BROADCAST(l) */ 5, l.id, r.id FROM l FULL JOIN (SELECT * FROM r WHERE id > 99) r ON l.id < r.id;
SELECT /*+ SHUFFLE_REPLICATE_NL(l) */ l.id, r.id FROM l JOIN r ON l.x = r.x;
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT * FROM (SELECT id FROM l UNION ALL SELECT id FROM range(0, 7, 1, 3)) a JOIN (SELECT id, count(*) FROM r
  GROUP BY id) b ON a.id <> b.id;
SELECT count(*) FROM l, r, range(0, 5, 1, 2);
