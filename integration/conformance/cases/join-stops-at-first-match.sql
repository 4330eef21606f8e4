-- A semi, anti or existence join stops at a row's first match, and a LIMIT stops any join. A later pair of rows or a
-- later key must not raise its error.
CREATE TABLE l USING parquet AS SELECT 1 AS k, 4 AS n;
CREATE TABLE r (k INT, d INT) USING parquet;
INSERT INTO r SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 2), (1, 0);
-- A hash join may visit a key's rows first to last or last to first, so both the first and the last row match.
CREATE TABLE ends (k INT, d INT) USING parquet;
INSERT INTO ends SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 2), (1, 0), (1, 0), (1, 1);
-- all native
SELECT k FROM l LEFT SEMI JOIN r ON n / d > 1;
SELECT k FROM l LEFT ANTI JOIN r ON n / d > 1;
SELECT k FROM l WHERE k > 1 OR EXISTS (SELECT 1 FROM r WHERE n / d > 1);
SELECT /*+ MERGE(r) */ l.k FROM l LEFT SEMI JOIN r ON l.k = r.k AND n / d > 1;
SELECT /*+ MERGE(r) */ l.k FROM l LEFT ANTI JOIN r ON l.k = r.k AND n / d > 1;
SELECT /*+ BROADCAST(ends) */ l.k FROM l LEFT SEMI JOIN ends ON l.k = ends.k AND n / d > 1;
SELECT /*+ SHUFFLE_HASH(ends) */ l.k FROM l LEFT ANTI JOIN ends ON l.k = ends.k AND n / d > 1;
-- error: DIVIDE_BY_ZERO
SELECT k FROM l LEFT SEMI JOIN r ON n / d > 9;
-- error: DIVIDE_BY_ZERO
SELECT /*+ MERGE(r) */ l.k FROM l LEFT ANTI JOIN r ON l.k = r.k AND n / d > 9;
SELECT /*+ BROADCAST(l) */ r.k FROM r JOIN l ON l.k = r.k AND n / d > 1 LIMIT 1;
SELECT /*+ BROADCAST(l) */ r.k, n FROM r LEFT JOIN l ON l.k = r.k AND n / d > 9 LIMIT 1;
SELECT /*+ BROADCAST(l) */ r.k FROM r JOIN l ON 8 div d = n LIMIT 1;
SELECT /*+ BROADCAST(l) */ r.k FROM r LEFT SEMI JOIN l ON l.k = r.k AND n / d > 1 LIMIT 1;
-- error: DIVIDE_BY_ZERO
SELECT /*+ BROADCAST(l) */ r.k FROM r JOIN l ON 8 div d = n LIMIT 2;
-- A sort-merge join visits rows in key order, so it reaches the first row of this file last.
CREATE TABLE unsorted USING parquet AS SELECT /*+ COALESCE(1) */ * FROM VALUES (2, 0), (1, 2) t(k, d);
CREATE TABLE fours USING parquet AS SELECT /*+ COALESCE(1) */ * FROM VALUES (2, 4), (1, 4) t(k, n);
SET spark.sql.shuffle.partitions=1;
-- These queries select a constant. Otherwise the LIMIT would expose the merge join's row order, and Accel would leave
-- the join to Spark.
SELECT /*+ MERGE(f) */ 1 FROM unsorted u JOIN fours f ON u.k = f.k AND n / d > 1 LIMIT 1;
SELECT /*+ MERGE(f) */ 1 FROM unsorted u LEFT SEMI JOIN fours f ON u.k = f.k AND n / d > 1 LIMIT 1;
-- Spark packs these keys into a long, and does not compute the second where the first is null.
SELECT /*+ BROADCAST(l) */ d, n FROM r LEFT JOIN l ON nullif(d, 0) = l.k AND 8 % d = n;
-- If the build side is empty, an anti join does not compute the keys of the other side.
SET spark.sql.adaptive.enabled=false;
SELECT /*+ BROADCAST(e) */ d FROM r LEFT ANTI JOIN (SELECT * FROM l WHERE n > 9) e ON 8 div d = n;
