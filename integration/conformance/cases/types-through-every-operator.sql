-- Each flat type, with its extreme values, survives the scan, shuffles, sorts, groupings and joins.
-- all native
CREATE TABLE things (id INT, bo BOOLEAN, t TINYINT, s SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE, d9 DECIMAL(9, 2),
  d18 DECIMAL(18, 4), d38 DECIMAL(38, 10),
  str STRING, bin BINARY, dt DATE, ts TIMESTAMP, ntz TIMESTAMP_NTZ) USING parquet;
INSERT INTO things VALUES
  (1, true, 127, 32767, 2147483647, 9223372036854775807, float('NaN'), double('NaN'), 9999999.99, 99999999999999.9999,
  9999999999999999999999999999.9999999999,
    'a string that is too long to be inlined', X'FF00', DATE'9999-12-31', TIMESTAMP'9999-12-31 23:59:59.999999',
    TIMESTAMP_NTZ'2024-02-29 12:00:00'),
  (2, false, -128, -32768, -2147483648, -9223372036854775808, float('-0.0'), double('-0.0'), -9999999.99, -0.0001,
  -9999999999999999999999999999.9999999999,
    '', X'', DATE'0001-01-01', TIMESTAMP'1969-12-31 23:59:59.999999', TIMESTAMP_NTZ'1900-01-01 00:00:00'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (4, true, 0, 0, 0, 0, 0, 0, 0, 0, 0, 'größe', X'80', DATE'1970-01-01', TIMESTAMP'1970-01-01 00:00:00',
  TIMESTAMP_NTZ'1970-01-01 00:00:00'),
  (5, false, 7, 7, 7, 7, float('-Infinity'), double('Infinity'), 1.5, 1.5, 1.5, 'größe', X'7F', DATE'1970-01-01',
  TIMESTAMP'2001-02-03 04:05:06', NULL);
SELECT * FROM things;
SELECT id FROM things WHERE d9 > 0 OR str = '' OR ts IS NULL;
SELECT /*+ REPARTITION(3, id) */ * FROM things;
-- ordered
SELECT * FROM things ORDER BY bo DESC NULLS FIRST, d38;
-- ordered
SELECT id, d FROM things ORDER BY d DESC, id;
-- ordered
SELECT id, str, bin FROM things ORDER BY str NULLS LAST, bin DESC;
SELECT bo, t, s, i, l, f, d, d9, d18, d38, str, bin, dt, ts, ntz, count(*) FROM (SELECT * FROM things UNION ALL SELECT *
  FROM things) GROUP BY ALL;
SELECT min(bo), max(bo), min(t), max(t), min(s), max(s), min(i), max(i), min(l), max(l), min(d9), max(d9), min(d18),
  max(d18), min(d38), max(d38), min(str), max(str), min(bin), max(bin), min(dt), max(dt), min(ts), max(ts), min(ntz),
  max(ntz) FROM things;
SELECT /*+ MERGE(a) */ a.id, b.* FROM things a JOIN things b USING (bo, t, s, i, l, f, d, d9, d18, d38, str, bin, dt,
  ts);
SELECT /*+ BROADCAST(b) */ a.id, b.* FROM things a JOIN things b ON a.d = b.d AND a.f <=> b.f;
