-- Casts to strings, casts to and from timestamps, intervals and binary, and casts inside nested values.
-- all native
SET spark.sql.session.timeZone=America/Sao_Paulo;
CREATE TABLE vals (id INT, b BOOLEAN, y TINYINT, l BIGINT, f FLOAT, d DOUBLE, m DECIMAL(7,2), w DECIMAL(38,12), dt DATE,
  ts TIMESTAMP, ntz TIMESTAMP_NTZ,
  bin BINARY, ym INTERVAL YEAR TO MONTH, ds INTERVAL DAY TO SECOND) USING parquet;
INSERT INTO vals VALUES
  (1, true, -128, 0, -1.5E-5F, 1.0E23D, 0, 0.0000001, DATE'1582-10-10', TIMESTAMP'1969-12-31 23:59:59.5Z',
  TIMESTAMP_NTZ'2018-11-04 00:30:00', X'', INTERVAL '-0-11' YEAR TO MONTH, INTERVAL '-0 00:00:00.000001' DAY TO SECOND),
  (2, false, 127, 9223372036855, 2.4414062E-4F, 2.0E-3D, -1234.5, -12345678901234567890.123456789, DATE'2018-11-04',
  TIMESTAMP'2018-02-18 02:30:00.00012Z', TIMESTAMP_NTZ'2018-02-17 23:30:00.1', X'41C3A9',
  INTERVAL '178956970-7' YEAR TO MONTH, INTERVAL '106751991 04:00:54.775807' DAY TO SECOND),
  (3, true, 5, -9223372036854775808, float('NaN'), double('-Infinity'), 0.05, 0, DATE'-0001-01-01',
  TIMESTAMP'+12345-06-07 08:09:10Z', TIMESTAMP_NTZ'0001-01-01 00:00:00', X'00', INTERVAL '-178956970-8' YEAR TO MONTH,
  INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND),
  (4, false, -1, 1700000000, 3.0E9F, 1700000000.1234567D, 99999.99, 0.00000123456, DATE'+300000-01-01',
  TIMESTAMP'1970-01-01 00:00:00Z', TIMESTAMP_NTZ'9999-12-31 23:59:59.999999', X'7F20', INTERVAL '2-1' YEAR TO MONTH,
  INTERVAL '1 02:03:04.5' DAY TO SECOND),
  (5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE TABLE nests (id INT, a ARRAY<STRING>, m MAP<INT, ARRAY<DOUBLE>>, s STRUCT<a: INT, t: TIMESTAMP,
  n: STRUCT<m: DECIMAL(3,2)>>) USING parquet;
INSERT INTO nests VALUES
  (1, array('1', NULL, ' 2.5', 'x'), map(1, array(1.0E23D, NULL), 2, NULL),
  named_struct('a', 300, 't', TIMESTAMP'2020-01-01 00:00:00Z', 'n', named_struct('m', 1.5))),
  (2, array(), map(), named_struct('a', NULL, 't', NULL, 'n', NULL)), (3, NULL, NULL, NULL),
  (4, array('7'), map(3, array(0.5D, 3.0E10D)), named_struct('a', 1, 't', NULL, 'n', named_struct('m', -0.25)));
SELECT id, try_cast(b AS STRING), try_cast(y AS STRING), try_cast(l AS STRING), try_cast(f AS STRING),
  try_cast(d AS STRING), try_cast(m AS STRING),
  try_cast(w AS STRING), try_cast(dt AS STRING), try_cast(ts AS STRING), try_cast(ntz AS STRING),
  try_cast(bin AS STRING), try_cast(ym AS STRING),
  try_cast(ds AS STRING), unix_micros(try_cast(y AS TIMESTAMP)), unix_micros(try_cast(l AS TIMESTAMP)),
  unix_micros(try_cast(f AS TIMESTAMP)),
  unix_micros(try_cast(d AS TIMESTAMP)), unix_micros(try_cast(m AS TIMESTAMP)), unix_micros(try_cast(w AS TIMESTAMP)),
  unix_micros(try_cast(ntz AS TIMESTAMP)),
  try_cast(ts AS TINYINT), try_cast(ts AS INT), try_cast(ts AS BIGINT), try_cast(ts AS FLOAT), try_cast(ts AS DOUBLE),
  try_cast(ts AS DECIMAL(12,2)),
  try_cast(ts AS DECIMAL(38,8)), try_cast(ts AS DATE), try_cast(ts AS TIMESTAMP_NTZ), try_cast(ntz AS DATE),
  try_cast(dt AS TIMESTAMP),
  try_cast(dt AS TIMESTAMP_NTZ), CAST(CAST(ym AS INTERVAL YEAR) AS STRING), CAST(CAST(ym AS INTERVAL MONTH) AS STRING),
  CAST(CAST(ds AS INTERVAL DAY) AS STRING),
  CAST(CAST(ds AS INTERVAL HOUR TO MINUTE) AS STRING), CAST(CAST(ds AS INTERVAL SECOND) AS STRING),
  CAST(CAST(ds AS INTERVAL MINUTE TO SECOND) AS STRING),
  try_cast(ym AS SMALLINT), try_cast(ym AS BIGINT), try_cast(ym AS DECIMAL(5,1)), try_cast(ds AS INT),
  try_cast(ds AS BIGINT), try_cast(ds AS DECIMAL(10,3)),
  CAST(CAST(ym AS INTERVAL YEAR) AS BIGINT), CAST(CAST(ym AS INTERVAL MONTH) AS BIGINT),
  CAST(CAST(ds AS INTERVAL DAY) AS BIGINT),
  CAST(CAST(ds AS INTERVAL HOUR TO MINUTE) AS BIGINT), try_cast(y AS INTERVAL YEAR), try_cast(y AS INTERVAL HOUR),
  try_cast(y AS INTERVAL SECOND),
  try_cast(l AS INTERVAL YEAR), try_cast(l AS INTERVAL HOUR), try_cast(l AS INTERVAL SECOND),
  try_cast(m AS INTERVAL YEAR), try_cast(m AS INTERVAL HOUR),
  try_cast(m AS INTERVAL SECOND), try_cast(w AS INTERVAL YEAR), try_cast(w AS INTERVAL HOUR),
  try_cast(w AS INTERVAL SECOND) FROM vals;
SELECT id, try_cast(a AS STRING), try_cast(a AS ARRAY<INT>), try_cast(a AS ARRAY<DECIMAL(5,1)>), try_cast(m AS STRING),
  try_cast(m AS MAP<BIGINT, ARRAY<STRING>>), try_cast(m AS MAP<STRING, ARRAY<INT>>), try_cast(m AS MAP<INT, STRING>),
  try_cast(s AS STRING),
  try_cast(s AS STRUCT<x: TINYINT, y: DATE, z: STRUCT<k: DOUBLE>>),
  try_cast(s AS STRUCT<x: STRING, y: STRING, z: STRING>) FROM nests;
-- error: CAST_INVALID_INPUT
SELECT CAST(a AS ARRAY<INT>) FROM nests;
-- error: CAST_OVERFLOW
SELECT CAST(l AS INTERVAL DAY) FROM vals;
SET spark.sql.ansi.enabled=false;
SELECT id, CAST(b AS STRING), CAST(y AS STRING), CAST(l AS STRING), CAST(f AS STRING), CAST(d AS STRING),
  CAST(m AS STRING), CAST(w AS STRING),
  CAST(dt AS STRING), CAST(ts AS STRING), CAST(ntz AS STRING), CAST(bin AS STRING), CAST(ym AS STRING),
  CAST(ds AS STRING), unix_micros(CAST(y AS TIMESTAMP)),
  unix_micros(CAST(l AS TIMESTAMP)), unix_micros(CAST(f AS TIMESTAMP)), unix_micros(CAST(d AS TIMESTAMP)),
  unix_micros(CAST(m AS TIMESTAMP)),
  unix_micros(CAST(w AS TIMESTAMP)), unix_micros(CAST(ntz AS TIMESTAMP)), CAST(ts AS TINYINT), CAST(ts AS INT),
  CAST(ts AS BIGINT), CAST(ts AS FLOAT),
  CAST(ts AS DOUBLE), CAST(ts AS DECIMAL(12,2)), CAST(ts AS DECIMAL(38,8)), CAST(ts AS DATE), CAST(ts AS TIMESTAMP_NTZ),
  CAST(ntz AS DATE), CAST(b AS TIMESTAMP),
  CAST(ts AS BOOLEAN), CAST(dt AS INT), CAST(dt AS DOUBLE), CAST(dt AS BOOLEAN), CAST(dt AS DECIMAL(20,0)),
  CAST(y AS BINARY), CAST(id AS BINARY),
  CAST(l AS BINARY) FROM vals;
SELECT id, CAST(a AS STRING), CAST(a AS ARRAY<INT>), CAST(a AS ARRAY<DECIMAL(5,1)>), CAST(m AS STRING),
  CAST(m AS MAP<BIGINT, ARRAY<STRING>>),
  CAST(m AS MAP<STRING, ARRAY<INT>>), CAST(m AS MAP<INT, STRING>), CAST(s AS STRING),
  CAST(s AS STRUCT<x: TINYINT, y: DATE, z: STRUCT<k: DOUBLE>>),
  CAST(s AS STRUCT<x: STRING, y: STRING, z: STRING>) FROM nests;
