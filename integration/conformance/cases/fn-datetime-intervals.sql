-- Interval arithmetic rounds halves away from zero, and overflows in every mode.
-- all native
SET spark.sql.ansi.enabled=false;
CREATE TABLE spans (id INT, ym INTERVAL YEAR TO MONTH, ds INTERVAL DAY TO SECOND, n INT, x DOUBLE,
  m DECIMAL(6,3)) USING parquet;
INSERT INTO spans VALUES (1, INTERVAL '1-1' YEAR TO MONTH, INTERVAL '1 02:03:04.000005' DAY TO SECOND, 2, 0.5D, 0.5),
  (2, INTERVAL '-2-3' YEAR TO MONTH, INTERVAL '-40 23:59:59.999999' DAY TO SECOND, -2, -2.5D, 1.333),
  (3, INTERVAL '0-0' YEAR TO MONTH, INTERVAL '0 00:00:00.000003' DAY TO SECOND, 7, 1.0E-3D, -6),
  (4, NULL, NULL, NULL, NULL, NULL),
  (5, INTERVAL '178956970-7' YEAR TO MONTH, INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND, 0, 0, 0);
SELECT id, ym + ym, ym - ym * n, -ym, abs(ym), ym * x, ym * m, ym * float(x), ym / n, ym / x, ym / m, ym / float(x),
  ds + ds, ds - ds * n, -ds, abs(ds), ds * x,
  ds * m, ds * float(x), ds / n, ds / x, ds / m, ds / float(x), extract(YEAR FROM ym), extract(MONTH FROM ym),
  extract(DAY FROM ds), extract(HOUR FROM ds),
  extract(MINUTE FROM ds), extract(SECOND FROM ds), make_ym_interval(n, id), make_dt_interval(n, id, n, m) FROM spans
  WHERE id < 5;
-- error: INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION
SELECT ym + ym FROM spans;
-- error: INTERVAL_DIVIDED_BY_ZERO
SELECT ds / n FROM spans;
CREATE TABLE quotients USING parquet AS SELECT a.ym AS ym, b.ym AS by_ym, a.ds AS ds, b.ds AS by_ds FROM
  (SELECT ym, ds FROM spans UNION ALL SELECT INTERVAL '-178956970-8' YEAR TO MONTH, INTERVAL '0' SECOND) a,
  (SELECT ym, ds FROM spans UNION ALL VALUES (INTERVAL '-1' MONTH, INTERVAL '-0.000001' SECOND),
  (INTERVAL '0' MONTH, INTERVAL '0' SECOND)) b;
SELECT ym div by_ym, ds div by_ds, (ym * 1) div by_ym FROM quotients;
SELECT next_day(DATE '2024-02-28', name), next_day(date_from_unix_date(id), 'x') FROM spans
  LATERAL VIEW explode(array('we', 'THU', 'Friday', 'ſu', '', 'mond', NULL)) AS name;
SET spark.sql.ansi.enabled=true;
SELECT ym div by_ym, ds div by_ds FROM quotients WHERE by_ym < INTERVAL '0' MONTH;
-- error: DIVIDE_BY_ZERO
SELECT ds div by_ds FROM quotients;
-- error: ILLEGAL_DAY_OF_WEEK
SELECT next_day(date_from_unix_date(id), string(n)) FROM spans;
