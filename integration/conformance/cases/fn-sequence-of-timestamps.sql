-- A sequence of timestamps adds the whole days of its step on the wall clock, and the rest as elapsed time.
CREATE TABLE t USING parquet AS SELECT timestamp_seconds(1710000000 + id * 5000) s,
  make_dt_interval(0, cast(h AS INT)) step
FROM range(4), (SELECT explode(array(1, 7, 23, 24, 25, 49)) h);
-- all native
SELECT sequence(s, s + INTERVAL 5 DAYS, step), sequence(s + INTERVAL 5 DAYS, s, -step), sequence(s, s, step - step)
  FROM t;
SET spark.sql.session.timeZone = America/Los_Angeles;
SELECT sequence(s, s + INTERVAL 5 DAYS, step), sequence(s + INTERVAL 5 DAYS, s, -step) FROM t;
SELECT sequence(cast(s AS TIMESTAMP_NTZ), cast(s AS TIMESTAMP_NTZ) + INTERVAL 5 DAYS, step) FROM t;
-- error: _LEGACY_ERROR_TEMP_3243
SELECT sequence(s, s + INTERVAL 5 DAYS, -step) FROM t WHERE step < INTERVAL 1 DAY;
