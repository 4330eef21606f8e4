-- If only its third argument is nullable, Spark's array_join marks its result as null but still computes a value, which
-- concat_ws then uses. The answers must match even so.
CREATE TABLE t USING parquet AS SELECT * FROM VALUES ('a', 'x'), ('b', NULL) AS v(s, r);
SELECT s, concat_ws(array_join(array('-', NULL), '+', r), s, s), array_join(array('-', NULL), '+', r) FROM t
  WHERE s = 'a';
