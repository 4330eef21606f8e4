-- Bit operations, base conversion and number formatting of integers and decimals.
-- all native
CREATE TABLE words (n BIGINT, i INT, b TINYINT, s STRING, base INT, target INT, m DECIMAL(30,3)) USING parquet;
INSERT INTO words VALUES (0, 0, 0, '0', 10, 2, 0), (-1, -1, -1, '-1', 10, 16, -0.004),
  (9223372036854775807, 64, 127, ' zZ ', 36, -10, 1234567.125),
  (-9223372036854775808, -2147483648, -128, '-fF', 16, -2, -999999999999999999999999999.995),
  (123456789, 20, 5, 'FFFFFFFFFFFFFFFF', 16, -10, 0.5), (1000, 21, 3, '12x3', 10, 36, 999.999),
  (7, 33, 2, '', 10, 2, 1.5), (7, 5, 1, '-', 10, -10, 2.5), (7, 2, 1, '1', 1, 37, 1),
  (7, 1, 1, '-8000000000000001', 16, 10, 1), (7, 3, 9, '18446744073709551616', 10, 10, 1),
  (NULL, NULL, NULL, NULL, NULL, NULL, NULL);
SELECT n, i, n & i, i | b, b ^ tinyint(3), smallint(b) & smallint(77), ~n, ~b, shiftleft(n, i), shiftleft(i, b),
  shiftright(n, b), shiftright(i, 33), shiftrightunsigned(n, i), shiftrightunsigned(i, b),
  bit_count(n), bit_count(b), bit_count(n > 0), bit_get(n, 63), bit_get(b, 2), factorial(i), bin(n), hex(n),
  positive(m), IF(b = 9, NULL, conv(s, base, target)),
  format_number(n, 0), format_number(b, int(b)), format_number(m, 0), format_number(m, 2), format_number(m, 5),
  width_bucket(i, 0, 50, n) FROM words;
-- error: ARITHMETIC_OVERFLOW
SELECT conv(s, base, target) FROM words;
-- error: INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE
SELECT bit_get(b, i) FROM words;
SET spark.sql.ansi.enabled = false;
SELECT s, conv(s, base, target), conv(s, 36, -36), elt(b, s, 'two', bin(n)) FROM words;
