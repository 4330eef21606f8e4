-- Scalar functions on the values for which releases of Spark give different results.
CREATE TABLE texts USING parquet AS SELECT * FROM VALUES
  ('😀a', '😀_', 2), ('a😀😀ba', '%😀%a', 1), ('abc', 'a_c', 0), ('', '', 5), (NULL, NULL, NULL) AS v(s, p, n);
CREATE TABLE numbers USING parquet AS SELECT * FROM VALUES
  (-1e10), (1e200), (-1e200), (-1e8), (1.0000001D), (1D), (1.5D), (-1.9D), (2.5D), (1e-30), (-0.0D), (3e8), (12345.678D),
  (double('NaN')), (double('Infinity')), (double('-Infinity')), (NULL) AS v(x);
CREATE TABLE instants USING parquet AS SELECT timestamp_micros(m) AS t FROM VALUES
  (300000000L), (2147483648000000L), (-1L), (253402300799999999L), (1605459600000000L), (1604204000000000L),
  (-5364633600000000L), (NULL) AS v(m);
CREATE TABLE edges USING parquet AS SELECT * FROM VALUES (1, 2147483647), (2, 2147483647), (-2147483648, 1), (2, 1) AS v(i, j);
CREATE TABLE decimals USING parquet AS SELECT cast(a AS DECIMAL(38, 6)) AS a, cast(b AS DECIMAL(38, 0)) AS b FROM VALUES
  ('-14120025096157587712113961295153.858047', '21'), ('1.5', '3'), ('0', '7') AS v(a, b);
-- all native
SELECT regexp_instr(s, 'a'), s LIKE p, split(s, '', n), translate(s, 'b', chr(n)), mask(s) FROM texts;
SELECT get_json_object(concat('{"a?b":', n, '}'), '$.a?b') FROM texts;
SELECT asinh(x), acosh(x) FROM numbers;
SELECT ceil(x), floor(x) FROM numbers WHERE NOT abs(x) BETWEEN 1e18 AND double('Infinity');
-- Spark 4.3 raises an error here.
SELECT ceil(x) FROM numbers;
SELECT array_distinct(array(array(x), array(0D))), array_union(array(struct(x)), array(struct(x))) FROM numbers;
SELECT array_distinct(array(x, 0D, x)), arrays_overlap(array(x), array(0D)) FROM numbers;
SELECT cast(t AS DECIMAL(20, 6)), try_cast(t AS DECIMAL(12, 3)), try_cast(t AS INT) FROM instants;
SELECT overlay('abc', 'x', i, j), overlay(X'010203', X'FF', i, j), substring(X'010203', i, j) FROM edges;
SELECT a * -0.4652, 1BD / b, a / b FROM decimals;
SET spark.sql.session.timeZone=America/Havana;
SELECT date_trunc('MONTH', t), date_trunc('WEEK', t), date_trunc('SECOND', t) FROM instants;
SET spark.sql.session.timeZone=America/Los_Angeles;
SELECT to_json(named_struct('t', t)) FROM instants;
SET spark.sql.ansi.enabled=false;
SELECT cast(t AS TINYINT), cast(t AS INT), cast(array(t) AS ARRAY<SMALLINT>), ceil(double(t) * 1e10) FROM instants;
SELECT unix_micros(cast(bigint(j) * 4294967296 AS TIMESTAMP)), make_timestamp(2020, 1, 1, 0, 0, 4293 + i % 5) FROM edges;
SELECT transform(array(4293 + i % 5), s -> make_timestamp(2020, 1, 1, 0, 0, s)) FROM edges;
SET spark.sql.legacy.truncateForEmptyRegexSplit=true;
SELECT split(s, '', n) FROM texts;
