-- A window's decimal sum may exceed its precision partway through a frame and still give a result that fits.
-- all native
CREATE TABLE t USING parquet AS SELECT id, id DIV 6 AS g, CAST(sign || repeat('9', 36) AS DECIMAL(38, 2)) AS d
  FROM posexplode(array('-', '-', '', '', '', '-', '', '', '', '-', '-', '-')) AS t(id, sign);
SELECT id, try_sum(d) OVER w, try_avg(d) OVER w FROM t WINDOW w AS (PARTITION BY g ORDER BY id);
SELECT id, try_sum(d) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 2 FOLLOWING), sum(d) OVER (PARTITION BY g),
  avg(d) OVER () FROM t;
-- error: NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION
SELECT sum(d) OVER (ORDER BY id) FROM t;
SET spark.sql.ansi.enabled=false;
SELECT id, sum(d) OVER w, avg(d) OVER w FROM t WINDOW w AS (ORDER BY id);
