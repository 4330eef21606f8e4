-- Elementary functions match Java's to the bit.
-- all native
CREATE TABLE edges USING parquet AS SELECT double(explode) AS x
  FROM explode(array('0', '-0.0', '1', '-1', '2', '0.5', '-0.5', '-3', '2.5', '1000', '1e22', '3.141592653589793',
  '710.4', '-740', '1e10', '1.0000000001', '1e200', '4.9e-324', '1.7976931348623157e308', 'NaN', 'Infinity',
  '-Infinity', NULL)) AS t(explode);
CREATE TABLE points USING parquet AS SELECT a.x, b.x AS y FROM edges a CROSS JOIN edges b
  UNION ALL SELECT randn(1) * pow(10, id % 7 - 3), randn(2) * 5 FROM range(1000);
SELECT x, y, sqrt(x), cbrt(x), rint(x), sign(x), exp(x), expm1(x), ln(x), log(x), log2(x), log10(x), log1p(x),
  log(y, x), pow(x, y), pow(x, 2), hypot(x, y),
  asin(x), acos(x), atan(x), atan2(x, y), sinh(x), cosh(x), tanh(x), asinh(x), acosh(x), atanh(x), degrees(x),
  radians(x),
  nanvl(x, y), nanvl(float(x), float(y)), width_bucket(x, y, 2, 7), width_bucket(x, -1, y, 1000), format_number(x, 0),
  format_number(x, 2), format_number(float(x), 12) FROM points;
