-- Regular expressions keep Java's anchors, line terminators, empty matches, groups and replacement syntax.
-- all native
CREATE TABLE lines USING parquet AS SELECT *
  FROM posexplode(array('', 'a', 'aab ab', 'one\n', 'one\r\ntwo\r\n', 'x\u2028y\u0085', 'a,b,,c,,', ',a',
  'Émile 12 naïve', 'a🌵b 7', ' \t\u000B\u00A0 ',
  '10.0.0.1 - bob [10/Oct/2025:13:55:36 -0700] "GET /a?q=1 HTTP/1.1" 200 2326', 'camelCaseName', '1,"x,y",2',
  'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!', string(X'61FF2C62'), NULL)) AS t(id, s);
SELECT id, s RLIKE r'^\w+$', s RLIKE r'(?i)^ONE.?$', s RLIKE r'^(\w+\s?)+$', s RLIKE r'\p{Lu}\p{L}+', s RLIKE '',
  regexp_instr(s, r'\d+'), regexp_substr(s, '[b-d]+?.'),
  regexp_extract(s, r'^(\S+) \S+ (\S+) \[([^\]]+)\] "(GET|POST) (.*?) HTTP/\d\.\d" (\d{3})', 5),
  regexp_extract(s, r'(\d{1,3}\.){3}', 1), regexp_extract(s, '(x)?(a|ab)(.*)', 1),
  regexp_extract_all(s, r'(?m)^(.*)$', 1), regexp_extract_all(s, 'a*', 0), regexp_extract_all(s, r'\b\w', 0),
  regexp_replace(s, r'\s+', ' '), regexp_replace(s, '$', '!'), regexp_replace(s, '', '-'),
  regexp_replace(s, r'[^a-z0-9]', ''), regexp_replace(s, r'(?<first>\w)(\w)?', r'$2${first}\$$10'),
  regexp_replace(s, '(?<=[a-z])(?=[A-Z])', '_'), regexp_replace(s, r'\Q.\E|(?s:.)\z', r'\\'),
  split(s, ','), split(s, ',', 2), split(s, ',', id % 4), split(s, ''), split(s, '', 3), split(s, r'\s*'),
  split(s, '(?=a)'), split(s, ',(?=(?:[^"]*"[^"]*")*[^"]*$)') FROM lines;
