-- A sum overflows at the same row as in Spark, even if later rows would bring the total back into range.
CREATE TABLE longs (g INT, n BIGINT) USING parquet;
INSERT INTO longs SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 9223372036854775807L), (1, 1L), (1, -2L), (2, 5L),
  (3, NULL);
CREATE TABLE wide (g INT, d DECIMAL(38, 0)) USING parquet;
INSERT INTO wide SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 99999999999999999999999999999999999999BD), (1, 1BD),
  (1, -2BD), (2, 5BD), (3, NULL);
-- error: ARITHMETIC_OVERFLOW
SELECT sum(n) FROM longs WHERE g = 1;
-- error: ARITHMETIC_OVERFLOW
SELECT g, sum(n) FROM longs GROUP BY g;
-- error: ARITHMETIC_OVERFLOW
SELECT g, sum(d) FROM wide GROUP BY g;
-- native
SELECT sum(d) FROM wide WHERE g = 1;
-- native
SELECT g, try_sum(n), try_avg(n) FROM longs GROUP BY g;
-- native
SELECT g, try_sum(d), try_avg(d) FROM wide GROUP BY g;
SET spark.sql.ansi.enabled=false;
-- native
SELECT g, sum(n) FROM longs GROUP BY g;
-- native
SELECT g, sum(d), avg(d) FROM wide GROUP BY g;
