-- Arithmetic and casts fail in ANSI mode, wrap or give null in legacy mode, and give null in TRY mode.
-- all native
CREATE TABLE n (id INT, i INT, l BIGINT, d DOUBLE, p DECIMAL(12, 2), q DECIMAL(38, 6), zero INT) USING parquet;
INSERT INTO n VALUES (1, 7, -7, 2.5, 10.25, 3.000001, 0), (2, -13, 5, -0.5, -0.07, -12345678901234567890.5, 0),
  (3, NULL, NULL, NULL, NULL, NULL, 0),
  (4, 2147483647, 9223372036854775807, 1e300, 9999999999.99, 99999999999999999999999999999999.999999, 0);
SELECT i + l, i - 3, i * l, i / l, i div l, i % l, pmod(i, l), -i, abs(l), d * d - d / 3 FROM n WHERE id < 4;
SELECT p + q, p - i, p * p, p * q, p / q, q / p, p % 3, -q, abs(p), p div 2 FROM n WHERE id < 4;
SELECT CAST(i AS DECIMAL(20, 3)), CAST(p AS INT), CAST(p AS DOUBLE), CAST(d AS DECIMAL(5, 0)), CAST(l AS TINYINT),
  CAST(q AS DECIMAL(25, 1)) FROM n WHERE id < 4;
SELECT try_add(i, i), try_subtract(-l, l), try_multiply(q, q), try_divide(p, zero),
  try_cast(l AS INT), try_cast(q AS DECIMAL(10, 2)) FROM n;
SELECT try_mod(i, zero) FROM n;
-- error: ARITHMETIC_OVERFLOW
SELECT l + i FROM n;
-- error: ARITHMETIC_OVERFLOW
SELECT sum(l) FROM n WHERE id IN (2, 4);
-- error: DIVIDE_BY_ZERO
SELECT p / zero FROM n;
-- error: REMAINDER_BY_ZERO
SELECT i % zero FROM n;
-- error: CAST_OVERFLOW
SELECT CAST(l AS INT) FROM n;
-- error: NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION
SELECT q * q FROM n;
SELECT id FROM n WHERE zero <> 0 AND i / zero > 1;
SET spark.sql.ansi.enabled=false;
SELECT i + i, l * l, -l - l, q * q, p / zero, i % zero, i div zero, CAST(l AS INT), CAST(d AS BIGINT),
  CAST(q AS DECIMAL(10, 2)) FROM n;
SELECT sum(l), sum(q), avg(q) FROM (SELECT * FROM n UNION ALL SELECT * FROM n);
