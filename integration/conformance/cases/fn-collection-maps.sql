-- Maps keep their order, reject null keys, and treat duplicate keys as spark.sql.mapKeyDedupPolicy says.
-- all native
CREATE TABLE t (id INT, m MAP<STRING, INT>, k ARRAY<STRING>, v ARRAY<INT>, e ARRAY<STRUCT<k: INT, v: STRING>>, w STRING,
  x DOUBLE, text STRING) USING parquet;
INSERT INTO t SELECT /*+ COALESCE(1) */ * FROM VALUES
  (1, map('b', 1, 'a key of some length', NULL, 'a', 3), array('y', 'x'), array(1, NULL), array((2, 'p'), (1, NULL)),
  'a', double('NaN'), 'a:1,b:2:3,c,:'),
  (2, map(), array(), array(), array(), 'b', double('-0.0'), ''),
  (3, NULL, NULL, array(1), array((1, 'p'), NULL, (1, 'q')), 'z', 1D, NULL),
  (4, map('a key of some length', 4), cast(sequence(1, 30) AS ARRAY<STRING>), sequence(1, 30), NULL,
  'a key of some length', 0D, 'é=a value of some length|x=|');
SELECT id, m[w], m['b'], element_at(m, w), map('a', 1, 'b', 2)[w], size(m), map_keys(m), map_values(m), map_entries(m),
  map_contains_key(m, w), map(w, v, 'other', NULL), map(x, id), map(array(id), m), map(x, id, 5D, 6)[x],
  map_from_arrays(k, v), map_from_entries(e), map_concat(m, map('new', id)), str_to_map(text),
  str_to_map(text, '\\|', '='), map_filter(m, (a, b) -> b > id OR a = w), transform_keys(m, (a, b) -> concat(a, w)),
  transform_values(m, (a, b) -> array(b + id, length(a))) FROM t;
-- error: DUPLICATED_MAP_KEY
SELECT transform_keys(m, (a, b) -> id) FROM t;
-- error: NULL_MAP_KEY
SELECT map(text, id) FROM t;
SET spark.sql.mapKeyDedupPolicy = LAST_WIN;
SELECT id, map_entries(map(w, 1, 'a', 2, 'b', 3, w, id)), map(x, 1, 0D, 2, double('NaN'), 3),
  map_concat(m, map(w, -1), map('b', NULL)), map_from_arrays(transform(v, i -> coalesce(i, 0) % 4), v),
  str_to_map(concat(text, ',a:9')), transform_keys(m, (a, b) -> length(a)) FROM t;
