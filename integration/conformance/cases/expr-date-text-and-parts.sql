-- Dates are parsed, formatted and split into fields by the proleptic Gregorian calendar.
CREATE TABLE d (id INT, s STRING) USING parquet;
INSERT INTO d VALUES (1, '2024-02-29'), (2, ' 1999-1-31T12:00 '), (3, '1582'), (4, '-0044-03-15'), (5, '+12345-12'),
  (6, NULL), (7, '2023-02-29'), (8, '2024-02 x');
-- native
SELECT id, CAST(try_cast(s AS DATE) AS STRING) FROM d;
-- native
SELECT id, year(x), quarter(x), month(x), day(x), dayofweek(x), weekday(x), dayofyear(x), datediff(x, DATE'2000-01-01'),
  CAST(date_sub(x, id) AS STRING)
FROM (SELECT id, CAST(s AS DATE) AS x FROM d WHERE id < 7);
SELECT id, CAST(add_months(try_cast(s AS DATE), 14 - id) AS STRING) FROM d;
-- error: CAST_INVALID_INPUT
SELECT CAST(s AS DATE) FROM d;
SET spark.sql.ansi.enabled=false;
-- native
SELECT id, CAST(CAST(s AS DATE) AS STRING) FROM d;
