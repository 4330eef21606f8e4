-- parse_url on every combination of ordinary and unusual URL parts.
-- all native
CREATE TABLE pieces USING parquet AS SELECT /*+ COALESCE(1) */ concat(scheme, authority, rest) AS url FROM
  explode(array('https:', '', 'a+b.c-1:', '1a:', ':', 'a_b:')) AS a(scheme),
  explode(array('//u:p@example.com:8080', '', '//', '//10.0.0.1:', '//1.2.3.256', '//01.2.3.4', '//a_b.org', '//@x-1.Y',
  '//a@b@c', '//a.1b', '//7', '//a.org.', '//-a', '//h:99999999999', '//h:8x', '//:80', '//[::1]')) AS b(authority),
  explode(array('/a/b;c?x=1&y=%20z#top', '', '/', '?', '#', 'a:b?x=&x=2', '?ax=1&x=[?]/=#[?]', '/a b', '/%4', '/%zz',
  '#a#b', '/é?x=é', '/[a]', '?x', '/a|b', NULL)) AS c(rest);
SELECT url, try_parse_url(url, 'HOST'), try_parse_url(url, 'PATH'), try_parse_url(url, 'QUERY'),
  try_parse_url(url, 'REF'), try_parse_url(url, 'PROTOCOL'), try_parse_url(url, 'FILE'),
  try_parse_url(url, 'AUTHORITY'), try_parse_url(url, 'USERINFO'), try_parse_url(url, 'QUERY', 'x') FROM pieces;
SELECT parse_url(url, 'HOST'), parse_url(url, 'QUERY', 'y') FROM pieces WHERE url LIKE 'https://u:%top';
-- error: INVALID_URL
SELECT parse_url(url, 'PATH') FROM pieces;
