-- String functions on every pair of awkward strings, invalid UTF-8 among them.
-- all native
CREATE TABLE texts USING parquet AS SELECT *
  FROM posexplode(array('', ' ', 'a', 'aa', ',', 'aaa,b,,a', '  Two  words, o\'Neil-x ', 'añ山🌵a', '🌵', 'Ashcraft',
  'Tymczak', 'Pfister',
  '79927398713', '7992', 'A longer text of PLAIN ascii: @[`{ az AZ', repeat('xyz', 45), 'a+b%20%C3%A9*~', '%zz',
  '%+1%ff', 'a\u0000', string(X'61FF62'), string(X'E2612C62'), NULL)) AS t(id, s);
CREATE TABLE pairs USING parquet AS SELECT a.s, b.s AS t, (a.id * 3 + b.id) % 9 - 3 AS n, (a.id + b.id * 2) % 5 - 1 AS k
  FROM texts a CROSS JOIN texts b;
SELECT s, t, n, k, trim(BOTH t FROM s), trim(LEADING t FROM s), trim(TRAILING t FROM s), lpad(s, n * 3, t),
  rpad(s, n * 3, t), concat_ws(t, s, NULL, 'x', s), concat_ws('-', s, t),
  concat_ws(t, split(s, ','), t), replace(s, t, 'é'), replace(s, 'a', t), translate(s, t, 'X🌵'),
  translate(s, 'aña,', t), instr(s, t), locate(t, s, 2), locate(t, s, coalesce(n, 0)),
  substring_index(s, t, n), overlay(s, t, n, k), overlay(binary(s), binary(t), n, k), repeat(s, n), space(n),
  find_in_set(t, s), levenshtein(s, t), levenshtein(s, t, coalesce(n * 2, 0)),
  split_part(s, t, IF(n = 0, 1, n)), elt(IF(n > 0, 1, 2), s, t), elt(IF(n = 0, 1, 2), s, hex(6 DIV n)),
  chr(n * 100 + k), locate(t, s, nullif(n, 2)),
  lpad(binary(s), abs(n * 3), binary(t)), rpad(binary(s), abs(n * 3), binary(t)),
  array_join(array(s, NULL, 'x'), ',', coalesce(t, '-')) FROM pairs;
SELECT id, trim(s), ltrim(s), rtrim(s), btrim(s, 'a'), upper(s), lower(s), initcap(s), reverse(s), ascii(s),
  octet_length(s), bit_length(s), soundex(s), luhn_check(s), hex(s), unhex(s), unhex(hex(s)),
  base64(s), unbase64(base64(s)), url_encode(s), url_decode(url_encode(s)), encode(s, 'utf-8'),
  decode(binary(hex(s)), 'UTF-8'), mask(s), mask(s, NULL, 'q', '#', '*'), s LIKE ANY ('a_', '%,%b%'),
  s LIKE ALL ('a_%', '%a%a', NULL), s NOT LIKE ANY ('a_%', '%a%a'), s NOT LIKE ALL ('_', '%o%s%', NULL) FROM texts;
SELECT id, try_url_decode(s), decode(binary(try_validate_utf8(s)), 'UTF-8'), is_valid_utf8(s), validate_utf8(hex(s))
  FROM texts;
-- Columns that hold only ASCII use separate fast paths.
SELECT id, upper(s), lower(s) FROM texts WHERE id < 7 OR id BETWEEN 9 AND 19;
-- error: java.lang.NegativeArraySizeException
SELECT lpad(binary(s), n, binary(t)) FROM pairs;
-- error: INVALID_ARRAY_INDEX
SELECT elt(n, s, t) FROM pairs;
-- error: INVALID_INDEX_OF_ZERO
SELECT split_part(s, t, n) FROM pairs;
-- error: CANNOT_DECODE_URL
SELECT url_decode(s) FROM texts;
-- error: MALFORMED_CHARACTER_CODING
SELECT decode(binary(s), 'UTF-8') FROM texts;
