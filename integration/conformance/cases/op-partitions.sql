-- Ranges, coalescing, round-robin shuffles and buckets give each partition the rows that it should have.
-- all native
CREATE TABLE t (id BIGINT, k INT) USING parquet;
INSERT INTO t SELECT id, id % 13 FROM range(0, 5000, 1, 3);
CREATE TABLE buckets USING parquet CLUSTERED BY (k) SORTED BY (k) INTO 3 BUCKETS AS SELECT * FROM t;
-- ordered
SELECT * FROM range(10, -9000, -7, 3) UNION ALL SELECT * FROM range(9223372036854775800, 9223372036854775807, 3, 5)
  UNION ALL SELECT * FROM range(5, 1);
-- ordered
SELECT /*+ COALESCE(1) */ id * 2 FROM range(0, 9000, 1, 4);
SELECT k, count(*) FROM (SELECT /*+ COALESCE(1) */ * FROM t) GROUP BY k;
SELECT count(*) FROM (SELECT /*+ COALESCE(1) */ * FROM range(0));
SELECT /*+ REPARTITION(4) */ * FROM t;
SELECT /*+ REPARTITION(4) */ k, sum(id) FROM t GROUP BY k;
-- Adaptive execution finds the join empty.
SELECT count(*), max(b.id) FROM t a JOIN (SELECT * FROM t WHERE id % 7 = 9) b USING (k);
SELECT * FROM t a JOIN (SELECT * FROM t WHERE id % 7 = 9) b USING (k);
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT a.k, count(*), sum(b.id) FROM buckets a JOIN (SELECT * FROM t WHERE id < 40) b ON a.k = b.k GROUP BY a.k;
SELECT k, rank() OVER (PARTITION BY k ORDER BY id) FROM buckets WHERE k IN (1, 2);
