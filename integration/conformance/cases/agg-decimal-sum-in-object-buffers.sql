-- A decimal sum that overflows and comes back is kept where Spark's buffers are objects, and lost in an UnsafeRow.
CREATE TABLE t USING parquet AS SELECT /*+ COALESCE(1) */ k, s, CAST(concat(sign, repeat('0', 37)) AS DECIMAL(38)) AS d
FROM VALUES (1, 'a', '9'), (1, 'b', '9'), (1, 'c', '9'), (1, 'd', '-9'), (1, 'e', '-9'), (1, 'f', '-1'),
  (2, 'a', '1'), (2, 'b', NULL), (3, 'a', '6'), (3, 'b', '6'), (3, 'c', '-6'), (3, 'd', '-6') AS v(k, s, sign);
-- all native
SELECT k, sum(d), collect_list(s) FROM t GROUP BY k;
SELECT k, sum(d), max(s) FROM t GROUP BY k;
SELECT k, try_sum(d), try_avg(d), listagg(s) FROM t GROUP BY k;
SELECT k, sum(d), max(s) FROM t WHERE k > 1 GROUP BY GROUPING SETS ((k), ());
-- error: ARITHMETIC_OVERFLOW
SELECT k, sum(d), count(s) FROM t GROUP BY k;
SET spark.sql.ansi.enabled=false;
SELECT k, sum(d), avg(d), max(s) FROM t GROUP BY k;
SELECT k, sum(d), avg(d), collect_list(s) FROM t WHERE s < 'c' GROUP BY k;
SELECT k, sum(d), avg(d), count(s) FROM t GROUP BY k;
SET spark.sql.execution.useObjectHashAggregateExec=false;
SELECT k, sum(d), collect_list(s) FROM t GROUP BY k;
