-- round, bround, ceil and floor on ties, extremes and negative scales, for every numeric type.
-- all native
CREATE TABLE amounts (id INT, x DOUBLE, m DECIMAL(18,4), w DECIMAL(38,10), big DECIMAL(38,0), n BIGINT,
  b TINYINT) USING parquet;
INSERT INTO amounts VALUES (1, 2.5D, 2.5, 2.5, 25, 25, 125), (2, -0.125D, -0.125, -0.125, -35, -35, -125),
  (3, -0.0D, 0, 0, 0, 0, 0), (4, -1e-9D, -0.0001, -0.0000000001, -1, -1, -1),
  (5, 1.7976931348623157E308D, 99999999999999.9999, 9999999999999999999999999999.9999999999,
  99999999999999999999999999999999999999, 9223372036854775807, 127),
  (6, 4.9E-324D, -99999999999999.995, -1234567890123456789012345678.125, -12345678901234567890123456789012345650,
  -9223372036854775808, -128),
  (7, double('NaN'), 150, 250, 50, 5000000000000000000, 50), (8, double('-Infinity'), NULL, NULL, NULL, NULL, NULL),
  (9, 9007199254740994D, 0.005, 0.015, 150, 15, 15),
  (10, 123456789012345.67D, 1, 1, 1, 1, 1), (11, 0.49999999999999994D, 1, 1, 1, 1, 1), (12, -1.0E23D, 1, 1, 1, 1, 1),
  (13, 9.223372036854776E18D, 1, 1, 1, 1, 1);
INSERT INTO amounts SELECT id + 100, CASE id % 3 WHEN 0 THEN (id * 5 - 4000) / 1000 WHEN 1 THEN randn(1) * pow(10,
  id % 40 - 20) ELSE id * 1234.5 END,
  (id - 900) * 0.0125, (id - 900) * 123456789012345678.0125, id * 5, (id - 900) * 5, id % 100 FROM range(2000);
SELECT id, round(x), round(x, 2), bround(x), bround(x, 2), round(x, 15), bround(x, 25), round(x, -1), bround(x, -3),
  round(x, -20), ceil(x), floor(x),
  round(float(x), 2), bround(float(x), 1), round(float(x), 9), round(float(x), -2),
  round(m), round(m, 2), bround(m, 3), round(m, 9), round(m, -2), bround(m, -1), round(m, -20), ceil(m), floor(m),
  ceil(m, 1), floor(m, -1),
  round(w), bround(w, 2), round(w, 10), round(w, -3), bround(w, -25), ceil(w), floor(w), ceil(w, -2), floor(w, 3),
  ceil(big), ceil(n), floor(n), round(n, 2), ceil(b, -1)
FROM amounts;
-- error: NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION
SELECT round(big, -1) FROM amounts;
SET spark.sql.ansi.enabled = false;
SELECT id, round(n, -1), bround(n, -1), round(n, -19), bround(n, -19), round(n, -30), round(b, -1), bround(b, -2),
  round(smallint(n), -1), IF(id = 5, NULL, bround(big, -2)) FROM amounts;
