-- The JSON functions match Spark's parser (Jackson) on ordinary documents and on unusual ones.
-- all native
CREATE TABLE docs (j STRING) USING parquet;
INSERT INTO docs SELECT /*+ COALESCE(1) */ * FROM VALUES
  (r'{"a":1,"b":"a string of some length","c":[1,2,3],"d":{"e":"x","f":[{"g":1},{"h":2},{"g":"s"}]}}'),
  (r' { "b" : "q\"\\\/\n\u00e9\u0001\ud83d\ude00" , "a" : -12 , "c" : [ ] , "d" : { "f" : [ { "g" : "one\t\u001f\/é" } ] , "e" : { } } } trailing'),
  (r'{"a":null,"b":null,"c":[null,4],"d":null}'),
  (r'{"a":null,"a":2,"a":3,"b":"x","b":null,"d":{"z":1},"d":{"e":true}}'),
  (r'{"a":1.50,"b":1e3,"c":[0.1,-0.0,123456.7890],"d":{"e":0.00001,"f":[{"g":1.0E+10},{"g":null}]}}'),
  (r'{"b":[1.10, "two", {"x" : false}],"a b":7,"\u0061":5}'), (r'{"a":-0,"b":12345678901234567890123}'),
  (r'{"a":2147483648,"b":true}'),
  (r'{"b":"😀","d":{"e":["😀"]}}'), (r'{"b":"\ud83d"}'), (r'{"a":"1","c":{"0":1},"d":[]}'), (r'{"a":"","b":""}'),
  (r'[{"a":1},{"a":[2]},null,"s"]'), (r'[{"a":1,"b":"x"},null,{}]'), ('[]'), ('{}'), ('[[1,2],[3]]'), (''), (NULL),
  ('null'), ('7'), ('"text"'),
  ("{'a':1}"), (r'{"a":1,}'), (r'{"a":01}'), (r'{"a":NaN}'), (r'{"a":1,"b":'), (r'{"a":1,"z":tru}'),
  (r'{"a":1,"z":"\x"}'), ('{"b":"raw\ttab"}'), ('[1,2'), ('[1 2]');
SELECT j, get_json_object(j, '$'), get_json_object(j, '$.a'), get_json_object(j, '$.b'), get_json_object(j, "$['a b']"),
  get_json_object(j, '$.c'), get_json_object(j, '$.c[0]'), get_json_object(j, '$.c[*]'), get_json_object(j, '$.d'),
  get_json_object(j, '$.d.e'), get_json_object(j, '$.d.f[*].g'), get_json_object(j, '$.d.f[2].g'),
  get_json_object(j, '$[*].a'), get_json_object(j, '$[1][0]'), get_json_object(j, '$[*][1]'), json_array_length(j),
  json_object_keys(j) FROM docs;
SELECT j, from_json(j, 'a INT, b STRING, c ARRAY<BIGINT>, d STRUCT<e: STRING, f: ARRAY<STRUCT<g: STRING>>>'),
  from_json(j, 'c ARRAY<DOUBLE>, a FLOAT'), from_json(j, 'a DECIMAL(5, 1), c ARRAY<DECIMAL(30, 2)>'),
  from_json(j, 'a TINYINT, b BOOLEAN'), from_json(j, 'MAP<STRING, STRING>'),
  from_json(j, 'ARRAY<STRUCT<a: SMALLINT, b: STRING>>'), from_json(j, 'ARRAY<ARRAY<INT>>'),
  from_json(j, 'A INT, b STRING').b FROM docs;
SELECT j, json_tuple(j, 'a', 'b', 'd', 'a', 'none') FROM docs;
CREATE TABLE things (i INT, s STRING, x DOUBLE, f FLOAT, m DECIMAL(20, 9), day DATE, at TIMESTAMP, wall TIMESTAMP_NTZ,
  raw BINARY, l ARRAY<STRUCT<`k"`: BOOLEAN>>, p MAP<INT, ARRAY<STRING>>, j STRING) USING parquet;
INSERT INTO things SELECT /*+ COALESCE(1) */ * FROM VALUES
  (1, 'q"\\/\n\u0001\u007f é😀', 1.5D, 0.1F, 12.5, DATE'2024-02-29', TIMESTAMP'2024-07-01 01:02:03.456789',
  TIMESTAMP_NTZ'2024-01-01 00:00:00', X'00FF10AB', array(struct(true), NULL, struct(NULL)),
  map(-1, array('a', NULL), 2, NULL),
  '{"d":"2024-02-29","t":"2024-07-01T01:02:03.456+02:00","w":"2024-03-10 02:30:00"}'),
  (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
  '{"d":"2024-2","t":1700000000,"w":"2024-01-01T00:00:00Z"}'),
  (-2, '', double('NaN'), float('-Infinity'), 0, DATE'1600-01-01', TIMESTAMP'1969-12-31 23:59:59.9999',
  TIMESTAMP_NTZ'9999-12-31 23:59:59.999', X'', array(), map(), '{"d":"2024-02-30","t":"yesterday"}'),
  (3, string(X'C328'), 1e21D, 1e-5F, -0.000000123, DATE'+10000-01-01', NULL, NULL, NULL, NULL, NULL,
  '{"d":"1500-03-01","t":"2024-03-10 02:30:00"}'),
  (4, 'plain', 0.30000000000000004D, 100F, -0.000001, NULL, TIMESTAMP'1901-01-01 00:00:00', NULL, NULL, NULL, NULL,
  '{"t":"2024-11-03 01:30:00.1234567","w":"2024-01-01"}');
SELECT to_json(struct(i, s)), to_json(array(x)), to_json(struct(f)), to_json(struct(m, decimal(i))),
  to_json(struct(day, raw)), to_json(struct(at, wall)), to_json(l), to_json(p), to_json(map('k', struct(l, i, NULL))),
  from_json(j, 'd DATE'), from_json(j, 't TIMESTAMP'), from_json(j, 'w TIMESTAMP_NTZ') FROM things;
SET spark.sql.jsonGenerator.ignoreNullFields = false;
SET TIME ZONE 'America/New_York';
SELECT to_json(struct(i, l, at, wall, NULL)), from_json(j, 't TIMESTAMP, d DATE') FROM things;
