-- Calls for which Spark's generated code or its interpreter treats a null argument in a way of its own.
CREATE TABLE t USING parquet AS SELECT /*+ COALESCE(1) */ * FROM VALUES (0, 1, 'a'), (1, NULL, NULL) AS v(id, i, s);
-- The generated code takes the index to be never null.
-- native
SELECT element_at(array(1, 2, 3), i), element_at(array('a', 'b', 'c'), i + 1) FROM t;
-- native
-- error: INVALID_ARRAY_INDEX
SELECT array(1, 2, 3)[i] FROM t;
SELECT element_at(array(1, 2, 3), CASE WHEN id = 0 THEN 1 WHEN id = 5 THEN 2 END) FROM t;
-- The generated code of Spark 4 reads the JSON of the row before.
SELECT json_tuple(CASE WHEN id = 0 THEN '{"a":1}' WHEN id = 5 THEN '{}' END, 'a') FROM t;
-- The interpreter skips the element if the count is null.
-- native
SELECT transform(array(1 - id), x -> array_repeat(1 div x, i)) FROM t;
-- The interpreter evaluates all the arguments of a static call.
-- native
-- error: DIVIDE_BY_ZERO
SELECT transform(array(1 - id), x -> lpad(binary(s), int(4 div x), X'00')) FROM t;
-- Before Spark 4.1.2, the generated code takes the array to be never null too.
SELECT split(s, ',')[id] FROM t WHERE id = 0;
