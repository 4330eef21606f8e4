-- If start plus length overflows, slice gives an empty array in Spark 4.1's interpreter, but the rest of the array in
-- its generated code. Accel must match both.
CREATE TABLE t USING parquet AS SELECT array(string(id), 'b', 'c') AS a, IF(id = 0, 1, 2147483647) AS n
  FROM range(0, 3, 1, 1);
SELECT slice(a, 2, n), slice(a, -1, n), slice(a, 1, n), a FROM t;
SELECT transform(array(1, 2, -1), i -> slice(a, i, n)), a FROM t;
SELECT collect_list(slice(a, 2, 2147483647)) FROM t;
