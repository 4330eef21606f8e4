-- A seeded sample picks the same rows as Spark, also above or below a union or a coalesce, which renumber partitions.
CREATE TABLE t USING parquet AS SELECT id FROM range(0, 9000, 1, 2);
-- Spark 4.3 seeds this sample differently if it generates code for the union, so by default it falls back there.
SELECT * FROM (SELECT id FROM t UNION ALL SELECT -id FROM t) TABLESAMPLE (2 PERCENT) REPEATABLE (1);
-- all native
SELECT * FROM t TABLESAMPLE (3 PERCENT) REPEATABLE (7) UNION ALL SELECT *
  FROM (SELECT -id FROM t WHERE id % 2 = 0) TABLESAMPLE (1 PERCENT) REPEATABLE (7);
SELECT /*+ COALESCE(1) */ * FROM t TABLESAMPLE (2 PERCENT) REPEATABLE (3);
SET spark.sql.codegen.wholeStage.union.enabled=false;
SELECT * FROM (SELECT id FROM t UNION ALL SELECT -id FROM t) TABLESAMPLE (2 PERCENT) REPEATABLE (1);
