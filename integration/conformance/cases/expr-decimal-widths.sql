-- Decimal arithmetic matches Spark for values that fit 64 bits, values just too large for that, and rounded results.
CREATE TABLE m (id INT, price DECIMAL(12, 2), rate DECIMAL(12, 2), a DECIMAL(18, 0), w DECIMAL(38, 10),
  f DECIMAL(38, 37)) USING parquet;
INSERT INTO m VALUES (1, 104949.50, 0.10, 3037000499, 922337203.6854775807, 0.5),
  (2, -0.01, 0.07, -3037000500, -922337203.6854775809, -1.0000005),
  (3, 9999999999.99, -9999999999.99, 999999999999999999, 1234567890123.0000000005,
  9.9999999999999999999999999999999999999),
  (4, NULL, 0.03, 7, NULL, 0.3333333333333333333333333333333333333), (5, 0, NULL, NULL, 0.0000000001, NULL);
-- native
SELECT id, price * (1 - rate), price * (1 - rate) * (1 + rate), a * a, a + price, a - w, w + w FROM m WHERE id <> 3;
-- native
SELECT id, price * (1 - rate), price * (1 - rate) * (1 + rate), a * a, a + price, a - w, w + w FROM m;
-- native
SELECT id, w * w, w * f, f * f, f + a, w - f, price / rate, w / a, f / w, a / f, abs(w) FROM m;
-- Spark rounds a decimal to 34 digits when it negates it, and the rounded value may overflow the type.
-- native
SELECT id, -f FROM m WHERE id <> 3;
-- error: NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION
SELECT -f FROM m WHERE id = 3;
-- native
SELECT id, w % rate, a % price, pmod(price, rate), pmod(w, -7), pmod(a, 0.7), a div rate, w div 0.001 FROM m
  WHERE id < 5;
-- native
SELECT id, w < a, w = 0.0000000001, f >= 0.5, price <=> rate, w IN (0.0000000001, 922337203.6854775807) FROM m;
-- native
SELECT sum(CAST(id AS DECIMAL(7, 2))), avg(CAST(id AS DECIMAL(7, 2))) FROM m;
-- error: NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION
SELECT a * a * a FROM m;
SET spark.sql.ansi.enabled=false;
-- native
SELECT id, a * a * a, a / price, a % price, pmod(a, price), a div price, a div 0.000001 FROM m;
