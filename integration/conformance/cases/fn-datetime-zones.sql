-- Timestamps follow Java's time zone rules in daylight saving gaps and overlaps, at midnight, before standard time was
-- introduced and in the far future.
-- all native
CREATE TABLE times (id INT, ts TIMESTAMP, ntz TIMESTAMP_NTZ, d DATE, other TIMESTAMP, n INT) USING parquet;
INSERT INTO times SELECT id, timestamp(t), to_timestamp_ntz(t), date(t),
  timestamp(lag(t, 1, '2019-01-31') OVER (ORDER BY id)), n FROM VALUES
  (1, '2018-11-04 02:59:59.999999Z', 1), (2, '2018-11-04 03:00:00Z', -1), (3, '2018-11-03 03:30:00Z', 1),
  (4, '2018-02-18 01:30:00.25Z', 0),
  (5, '2018-02-18 02:30:00Z', 13), (6, '2018-02-17 02:30:00Z', 1), (7, '2018-03-18 02:30:00Z', -1),
  (8, '2017-10-15 12:00:00Z', 25),
  (9, '1969-12-31 23:59:59.000001Z', -400), (10, '1914-01-01 03:06:27Z', 7), (11, '1500-02-28 12:34:56.789Z', 100000),
  (12, '-0044-03-15 00:00:00Z', 3),
  (13, '2020-02-29 15:00:00Z', 12), (14, '2021-01-03 03:00:00Z', -31), (15, '2024-12-30 14:00:00Z', 2),
  (16, '2011-12-30 10:30:00Z', 59),
  (17, '2500-03-28 01:30:00Z', 60), (18, '2500-10-31 01:30:00Z', -7), (19, '2424-10-05 15:45:00Z', 24),
  (20, '+54321-07-31 23:00:00Z', 11), (21, NULL, NULL) AS v(id, t, n);
SET spark.sql.session.timeZone=America/Sao_Paulo;
SELECT id, hour(ts), minute(ts), second(ts), extract(SECOND FROM ts), hour(ntz), CAST(ts AS STRING),
  unix_date(CAST(ts AS DATE)),
  unix_micros(CAST(ntz AS TIMESTAMP)), unix_micros(CAST(d AS TIMESTAMP)), unix_micros(date_trunc('microsecond', ts)),
  unix_micros(date_trunc('millisecond', ts)),
  unix_micros(date_trunc('second', ts)), unix_micros(date_trunc('minute', ts)), unix_micros(date_trunc('hour', ts)),
  unix_micros(date_trunc('day', ts)),
  unix_micros(date_trunc('week', ts)), unix_micros(date_trunc('month', ts)), unix_micros(date_trunc('quarter', ts)),
  unix_micros(date_trunc('year', ts)),
  unix_micros(timestampadd(MICROSECOND, n, ts)), unix_micros(timestampadd(MILLISECOND, n, ts)),
  unix_micros(timestampadd(SECOND, n, ts)),
  unix_micros(timestampadd(MINUTE, n, ts)), unix_micros(timestampadd(HOUR, n, ts)),
  unix_micros(timestampadd(DAY, n, ts)),
  unix_micros(timestampadd(WEEK, n, ts)), unix_micros(timestampadd(MONTH, n, ts)),
  unix_micros(timestampadd(QUARTER, n, ts)),
  unix_micros(timestampadd(YEAR, n, ts)), unix_micros(ts + make_dt_interval(n, n)),
  unix_micros(ts - make_ym_interval(0, n)), unix_micros(ts + INTERVAL '1 day'),
  unix_micros(ts - make_interval(0, 1, 0, 1, 1)), timestampdiff(MICROSECOND, ts, other),
  timestampdiff(MILLISECOND, ts, other), timestampdiff(SECOND, ts, other),
  timestampdiff(MINUTE, ts, other), timestampdiff(HOUR, ts, other), timestampdiff(DAY, ts, other),
  timestampdiff(WEEK, ts, other),
  timestampdiff(MONTH, ts, other), timestampdiff(QUARTER, ts, other), timestampdiff(YEAR, ts, other), ts - other,
  months_between(ts, other),
  months_between(other, ts, false), unix_timestamp(d) FROM times;
SELECT id, unix_micros(from_utc_timestamp(ts, 'Europe/London')), unix_micros(to_utc_timestamp(ts, 'Europe/London')),
  unix_micros(from_utc_timestamp(ts, 'Australia/Lord_Howe')), unix_micros(to_utc_timestamp(ts, 'Australia/Lord_Howe')),
  unix_micros(from_utc_timestamp(ts, 'Pacific/Apia')), unix_micros(to_utc_timestamp(ts, 'Pacific/Apia')),
  unix_micros(from_utc_timestamp(ts, 'Africa/Cairo')),
  unix_micros(to_utc_timestamp(ts, 'Africa/Cairo')), unix_micros(from_utc_timestamp(ts, 'PST')),
  unix_micros(to_utc_timestamp(ts, 'PST')),
  unix_micros(from_utc_timestamp(ts, '+5:30')), unix_micros(to_utc_timestamp(ts, '+5:30')),
  convert_timezone('Europe/London', 'Asia/Kathmandu', ntz),
  convert_timezone('UTC', ntz), ntz + make_dt_interval(n, 1), ntz + make_ym_interval(n),
  timestampadd(DAYOFYEAR, n, ntz), ntz - CAST(other AS TIMESTAMP_NTZ),
  unix_seconds(ts), unix_millis(ts), unix_timestamp(ts), to_unix_timestamp(ntz), weekofyear(d),
  extract(YEAROFWEEK FROM d), dayname(d), monthname(d),
  unix_date(last_day(d)), next_day(d, 'tu'), next_day(d, 'Sunday'), trunc(d, 'week'), trunc(d, 'MM'),
  trunc(d, 'quarter'), trunc(d, 'yy'),
  date_from_unix_date(n), d - CAST(other AS DATE), d + make_ym_interval(0, n), d + CAST(n AS INTERVAL DAY),
  d + make_interval(0, 1, 0, -1),
  unix_micros(timestamp_seconds(n)), unix_micros(timestamp_seconds(n / 7)), unix_micros(timestamp_seconds(n * 0.125)),
  unix_micros(timestamp_millis(n)),
  unix_micros(timestamp_micros(n)) FROM times;
SELECT id, date_format(ts, 'yyyy-MM-dd HH:mm:ss.SSSSSS'), date_format(ts, 'y yy yyy yyyyy M MMM MMMM L d D DD DDD'),
  date_format(ts, 'E EEEE Q QQ QQQ q a h hh K k kk H m s S SSS SSSSSSSSS'), date_format(ts, 'X XX XXX x xx xxx Z'),
  date_format(ts, 'yyyyMMdd\'T\'HHmmss\'Z\''),
  date_format(ts, 'yyyy年M月'), from_unixtime(n * 86399L), date_format(d, 'dd/MM/yy HH') FROM times;
SET spark.sql.session.timeZone=Europe/London;
SELECT id, CAST(ts AS STRING), unix_date(CAST(ts AS DATE)), unix_micros(CAST(ntz AS TIMESTAMP)),
  unix_micros(CAST(d AS TIMESTAMP)),
  unix_micros(date_trunc('minute', ts)), unix_micros(date_trunc('hour', ts)), unix_micros(date_trunc('day', ts)),
  unix_micros(date_trunc('week', ts)),
  unix_micros(timestampadd(DAY, n, ts)), unix_micros(timestampadd(WEEK, n, ts)),
  unix_micros(timestampadd(MONTH, n, ts)), date_format(ts, 'X XXX x Z') FROM times;
SELECT unix_micros(window.start), unix_micros(window.end), count(*) FROM times
  GROUP BY window(ts, '7 hours', '7 hours', '5 minutes');
-- error: DATETIME_OVERFLOW
SELECT timestampadd(YEAR, n * 10, ts) FROM times;
-- error: INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION
SELECT d + make_interval(0, 1, 0, 0, 1) FROM times;
SET spark.sql.ansi.enabled=false;
SELECT id, d + make_interval(0, 1, 0, 0, -1) FROM times;
