-- Spark evaluates an unsupported call inside a lambda, and gets the lambda parameters and columns that the call reads.
CREATE TABLE t (id INT, s ARRAY<STRING>, n ARRAY<ARRAY<INT>>, j STRING, path STRING) USING parquet;
INSERT INTO t VALUES (1, array('<a>1</a>', NULL, '<a>22</a>'), array(array(1, 3, 2), NULL), '{"a":[[1],[2,3]]}', 'a'),
  (2, NULL, array(array(5, 4)), '{"a":1}', NULL);
SELECT id, transform(s, (x, i) -> concat(xpath_string(concat(x, repeat(' ', i + id)), 'a'), path)),
  transform(n, y -> transform(array_sort(y, (p, q) -> (q - p) * id + size(y) * 0), x -> x + id)),
  get_json_object(j, '$.a[*][*]'), get_json_object(j, concat('$.', path)),
  from_json(j, 'a INT, _corrupt_record STRING'), to_json(struct(id), map('pretty', 'true')),
  str_to_map(j, '[,:]+', '"a'), json_tuple(j, path) FROM t;
