-- format_string, and text in other character sets.
-- all native
CREATE TABLE v USING parquet AS SELECT s, CAST(n AS BIGINT) AS n, try_cast(n AS INT) AS i, try_cast(n AS TINYINT) AS t,
  CAST(x AS DOUBLE) AS x FROM VALUES
  ('', 0, '0'), ('a', -1, '-0.0'), ('añ', 127, '0.125'), ('山🌵a', -128, '2.675'),
  ('a long piece of text', 2147483647, '-1.005'), (NULL, NULL, NULL),
  (string(X'61FF62'), -9223372036854775808, 'NaN'), ('ÿ', 255, '-Infinity'), ('\uFEFFa', 10, '0.5'),
  ('\uFFFD', 11, '99.995'), ('\uFFFE', 12, '-0.004'), ('%s', -77, '1e-7'),
  ('b', 13, '2e23'), ('c', 14, '123456789.987654321'), ('d', 15, '0.1'), ('e', 16, '4503599627370495.5'),
  ('f', 17, '2.5'), ('g', 18, '1000') AS t(s, n, x);
SELECT format_string('%s: %d%%', s, n), format_string('é %5s|%-5s|%2$s|%s', s, i, t),
  format_string('%05d %-4d %3d', n, i, t), format_string('%x %X %04x %6X', n, i, t, t),
  printf('%2$d%1$s', s, i, x), format_string('none', s) FROM v;
SELECT x, format_string('%f', x), format_string('%.2f', x), format_string('%.0f', x), format_string('%08.1f', x),
  format_string('%-30.20f|', x) FROM v;
SELECT format_string('%.2f %.1f', id / 1000, id / -40)
  FROM (SELECT n * 100 + i.id AS id FROM v LATERAL VIEW explode(sequence(0, 99)) i AS id WHERE n BETWEEN 0 AND 255);
SELECT s, encode(s, 'UTF-16'), encode(s, 'utf-16le'), encode(s, 'UTF-16BE'), decode(encode(s, 'UTF-16LE'), 'UTF-16LE'),
  decode(encode(s, 'UTF-16'), 'UTF-16BE'), decode(binary(s), 'iso-8859-1') FROM v;
SELECT s, encode(s, 'ISO-8859-1'), encode(hex(s), 'US-ASCII'), decode(binary(hex(s)), 'US-ASCII') FROM v
  WHERE s IN ('', 'a', 'añ', 'ÿ');
-- error: MALFORMED_CHARACTER_CODING
SELECT encode(s, 'ISO-8859-1') FROM v;
-- error: MALFORMED_CHARACTER_CODING
SELECT decode(binary(s), 'UTF-16BE') FROM v;
SET spark.sql.legacy.codingErrorAction=true;
SELECT s, encode(s, 'US-ASCII'), encode(s, 'ISO-8859-1'), decode(binary(s), 'US-ASCII'), decode(binary(s), 'UTF-16LE')
  FROM v;
