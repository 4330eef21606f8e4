-- If the new element is a CASE that gives null, Spark's array_insert adds an earlier row's value. The answers must
-- match even so.
CREATE TABLE t USING parquet AS SELECT id, array(string(id)) AS words, array(id) AS numbers FROM range(0, 6, 1, 1);
SELECT id, array_prepend(words, CASE WHEN id = 0 THEN 'a' WHEN id = 3 THEN 'b' END) FROM t;
SELECT id, array_append(words, CASE WHEN id = 1 THEN 'a' WHEN id = 3 THEN 'b' END) FROM t;
-- native
SELECT id, array_prepend(numbers, CASE WHEN id = 0 THEN 7 WHEN id = 3 THEN 8 END),
  array_prepend(words, IF(id = 0, 'a', NULL)) FROM t;
CREATE TABLE s USING parquet AS SELECT id, array(named_struct('a', id), NULL) AS structs,
  named_struct('a', nullif(id, 1)) AS one FROM range(0, 6, 1, 1);
SELECT id,
  array_prepend(array_compact(structs),
  IF(id < 5, CASE WHEN id = 0 THEN named_struct('a', 7L) WHEN id = 3 THEN named_struct('a', 8L) END, one)) FROM s;
-- native
SELECT id, array_prepend(array_compact(structs), IF(id % 2 = 0, one, NULL)) FROM s;
