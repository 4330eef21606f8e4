-- Dates and timestamps are parsed strictly by their pattern, and a field out of range gives null or an error.
-- all native
SET spark.sql.session.timeZone=America/New_York;
CREATE TABLE texts (id INT, s STRING) USING parquet;
INSERT INTO texts VALUES (1, '2024-03-10 02:30:00'), (2, '2024-11-03 01:30:00'), (3, '2024-02-30 01:30:00'),
  (4, '2024-11-03 24:00:00'),
  (5, '2024-11-03 01:30:00 '), (6, '2024-11-03'), (7, '2024-1-3'), (8, '0000-01-01'), (9, '12024-11-03'),
  (10, '+12024-11-03'), (11, '-2024-11-03'),
  (12, '20241103'), (13, '2024113'), (14, '120241103'), (15, '20241103013059'), (16, '11/03/24'),
  (17, '1/3/2024 12:05 am'), (18, '1/3/2024 12:05 PM'),
  (19, '1/3/2024 0:05 PM'), (20, '001/3/2024 1:05 pm'), (21, '03-nov-2024'), (22, '03-November-2024'),
  (23, '3 MAY 2024'), (24, '2024-11-03T01:30:00.1Z'),
  (25, '2024-11-03t01:30:00.123+05:30'), (26, '2024-11-03T01:30:00.1234Z'), (27, '2024-11-03T01:30:00.Z'),
  (28, '2024-11-03T01:30:00.5-19:00'),
  (29, '03/Nov/2024:01:30:00 -0800'), (30, '03/Nov/2024:01:30:00 +0000'), (31, '01:30 +01'), (32, '01:30 -0130'),
  (33, '013059123456789'), (34, '2024年3月'),
  (35, ''), (36, 'rubbish'), (37, NULL);
CREATE TABLE fields (id INT, y INT, mo INT, d INT, h INT, mi INT, s DECIMAL(8,6)) USING parquet;
INSERT INTO fields VALUES (1, 2024, 3, 10, 2, 30, 0.5), (2, 2024, 2, 30, 0, 0, 0), (3, 2023, 12, 31, 23, 59, 60),
  (4, 2023, 12, 31, 23, 59, 60.1),
  (5, -44, 3, 15, 24, 0, 0), (6, 2024, 11, 3, 1, 30, -0.5), (7, 2024, 13, 1, 0, 60, 61), (8, 1000000000, 1, 1, 0, 0, 0),
  (9, 0, 2, 29, 1, 2, 3.000004),
  (10, NULL, NULL, NULL, NULL, NULL, NULL);
-- Spark 3.5 has another error for a text that its legacy parser accepts, so each query fails on one row.
-- error: CANNOT_PARSE_TIMESTAMP
SELECT to_date(s, 'yyyy-MM-dd') FROM texts WHERE id = 1;
-- error: CANNOT_PARSE_TIMESTAMP
SELECT to_date(s, 'yyyy-MM-dd') FROM texts WHERE id = 36;
-- error: DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION
SELECT make_date(y, mo, d) FROM fields;
SET spark.sql.ansi.enabled=false;
SELECT id, unix_micros(to_timestamp(s, 'yyyy-MM-dd HH:mm:ss')), unix_micros(to_timestamp(s, 'yyyy-MM-dd')),
  unix_micros(to_timestamp(s, 'y-M-d')),
  unix_micros(to_timestamp(s, 'yyyyMMdd')), unix_micros(to_timestamp(s, 'yyyyMMddHHmmss')),
  unix_micros(to_timestamp(s, 'MM/dd/yy')),
  unix_micros(to_timestamp(s, 'M/d/yyyy h:mm a')), unix_micros(to_timestamp(s, 'dd-MMM-yyyy')),
  unix_micros(to_timestamp(s, 'd MMMM yyyy')),
  unix_micros(to_timestamp(s, 'yyyy-MM-dd\'T\'HH:mm:ss.SSSXXX')),
  unix_micros(to_timestamp(s, 'dd/MMM/yyyy:HH:mm:ss Z')),
  unix_micros(to_timestamp(s, 'HH:mm X')), unix_micros(to_timestamp(s, 'HHmmssSSSSSSSSS')),
  unix_micros(to_timestamp(s, 'yyyy年M月')),
  unix_micros(to_timestamp(s, 'MMddyyyy')), unix_timestamp(s), to_unix_timestamp(s, 'HH:mm X'),
  unix_date(to_date(s, 'yyyyMMdd')),
  to_timestamp_ntz(s, 'yyyy-MM-dd\'T\'HH:mm:ss.SSSXXX') FROM texts;
SELECT id, unix_date(make_date(y, mo, d)), unix_micros(make_timestamp(y, mo, d, h, mi, s)),
  unix_micros(make_timestamp(y, mo, d, h, mi, s, 'Asia/Tokyo')),
  make_timestamp_ntz(y, mo, d, h, mi, s) FROM fields;
SET spark.sql.legacy.timeParserPolicy=EXCEPTION;
-- error: INCONSISTENT_BEHAVIOR_CROSS_VERSION.PARSE_DATETIME_BY_NEW_PARSER
SELECT to_timestamp(s, 'yyyy-MM-dd') FROM texts WHERE id = 7;
