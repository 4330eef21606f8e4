-- Generators and grouping sets repeat rows, with null and empty collections and null elements.
-- all native
CREATE TABLE t (id INT, g STRING, a ARRAY<INT>, m MAP<STRING, INT>, s ARRAY<STRUCT<x: INT, y: STRING>>) USING parquet;
INSERT INTO t SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 'p', array(1, NULL, 3), map('a', 1, 'b', NULL),
  array(named_struct('x', 1, 'y', 'one'), NULL)),
  (2, NULL, array(), map(), array()), (3, 'p', NULL, NULL, NULL),
  (4, 'q', array(4), map('c', 3), array(named_struct('x', NULL, 'y', NULL)));
SELECT id, e, p, k, v, x, y FROM t LATERAL VIEW explode(a) AS e LATERAL VIEW posexplode(m) AS p, k, v
  LATERAL VIEW inline(s) AS x, y;
SELECT id, a, p, e, k, v, x, y FROM t LATERAL VIEW OUTER posexplode(a) AS p, e LATERAL VIEW OUTER explode(m) AS k, v
  LATERAL VIEW OUTER inline(s) AS x, y;
SELECT count(*) FROM t LATERAL VIEW OUTER explode(s) AS e LATERAL VIEW stack(3, id, id) AS n;
SELECT g, stack(3, id, g, id + 1, NULL, 7) FROM t;
SELECT g, id, grouping_id(), count(*), count(DISTINCT a), count(DISTINCT id % 2) FROM t GROUP BY CUBE (g, id);
-- Here several projections feed one group, which must see their rows in Spark's order.
SELECT g, collect_list(n) FROM (SELECT g, id, -id AS minus FROM t) UNPIVOT (n FOR name IN (id, minus)) GROUP BY g;
-- EXCEPT ALL and INTERSECT ALL repeat each distinct row by a count, and the copies may span batches.
CREATE TABLE many USING parquet AS SELECT id % 3 AS k, nullif(string(id % 2), '0') AS s FROM range(30000);
SELECT k, s FROM many EXCEPT ALL SELECT id, g FROM t;
SELECT s FROM many INTERSECT ALL SELECT s FROM many WHERE k > 0;
