-- Functions of arrays agree on null and empty arrays, null elements, NaN, both zeros, and nested elements.
-- all native
CREATE TABLE t (id INT, a ARRAY<INT>, b ARRAY<INT>, s ARRAY<STRING>, d ARRAY<DOUBLE>, r ARRAY<STRUCT<k: STRING,
  v: DECIMAL(20, 2)>>, n ARRAY<ARRAY<BIGINT>>, i INT, w STRING, x DOUBLE, day DATE) USING parquet;
INSERT INTO t SELECT /*+ COALESCE(1) */ * FROM VALUES
  (1, array(3, 1, 2, 3), array(2, 9, 3, 2), array('b', 'a string of some length', 'b', ''),
  array(1.5D, double('NaN'), -1D, double('NaN')), array(('x', 1.5), ('y', NULL), ('x', 1.5)),
  array(array(1L, 2L), array(), array(1L, 2L)), 3, 'b', double('NaN'), DATE'2024-01-31'),
  (2, array(NULL, 5, NULL, 0), array(NULL, 7), array(NULL, 'é', NULL), array(0D, double('-0.0'), NULL, 0D),
  array(NULL, (NULL, NULL), NULL), array(array(NULL), NULL), -1, 'é', 0D, DATE'2023-12-31'),
  (3, array(), array(NULL), array(), array(), array(), array(), 1, '', 1D, DATE'1969-12-30'),
  (4, NULL, array(1), NULL, NULL, NULL, NULL, 2, 'a', 1D, NULL),
  (5, array(7), NULL, array(NULL), array(double('-0.0')), array(('z', -3.25)), array(array(5L)), NULL, NULL, NULL,
  DATE'2000-02-29'),
  (6, concat(sequence(20, 1, -3), array(NULL), sequence(1, 30), array(NULL, 5)), sequence(40, 10),
  split(repeat('ab,abababababababab,,b,', 8), ','), array(double('Infinity'), 2D), array(('b', 2), ('a', 9), ('b', 1)),
  array(array(2L), array(1L, NULL), array(1L)), -7, 'abababababababab', 2D, DATE'2020-03-15'),
  (7, array(1, NULL), array(2), array('', ''), array(NULL), array(('', 0)), array(array()), 7, ',', double('-0.0'),
  DATE'1582-10-15');
SELECT id, array(i, id, NULL), array(w, 'constant'), array(a, b), array(r[0], NULL),
  named_struct('p', a, 'q', struct(i, w, 1)), r.k, r.v, size(a), size(n), array_size(s), get(a, i), get(n, 1),
  get(array('p', 'q', 'r'), i), try_element_at(s, i), try_element_at(r, -1), array_min(a), array_max(s), array_max(d),
  array_min(d), array_min(r), array_max(n) FROM t WHERE size(r) > 0;
SELECT id, array_contains(a, i), array_contains(s, w), array_contains(d, x), array_contains(array('a', 'b', NULL), w),
  array_contains(n, array(1L, 2L)), array_position(a, i), array_position(s, w), array_position(d, x),
  array_remove(a, i), array_remove(s, w), array_remove(d, x), array_join(s, w), array_join(s, ', ', '?'), array_min(a),
  array_max(r), get(r, i), size(s), r.v FROM t;
SELECT id, array_distinct(a), array_distinct(s), array_distinct(d), array_distinct(r), array_distinct(n),
  array_union(a, b), array_union(d, array(x)), array_intersect(a, b), array_intersect(b, a),
  array_intersect(s, array(w, NULL)), array_intersect(r, slice(r, 2, 2)), array_except(a, b), array_except(b, a),
  array_except(d, array(x)), array_except(n, slice(n, 2, 1)), arrays_overlap(a, b), arrays_overlap(b, a),
  arrays_overlap(d, array(x)), arrays_overlap(r, slice(r, 1, 1)) FROM t;
SELECT id, sort_array(a), sort_array(s, false), sort_array(d), sort_array(d, false), sort_array(r),
  sort_array(n, false), array_sort(a), array_sort(d), array_sort(r), array_sort(array(coalesce(i, 0), 2)),
  slice(a, i, 2), slice(s, 2, id), slice(array(1, 2, 3), i, 2147483647), flatten(n), flatten(array(a, b)),
  concat(a, b, array(0)), concat(r, r), reverse(s), reverse(n), arrays_zip(a, s, r), array_compact(r) FROM t;
SELECT id, array_repeat(w, i), array_repeat(a, 2), array_insert(a, i, id), array_insert(s, -2, w),
  array_insert(n, 5, array(1L)), array_append(a, i), array_prepend(s, w), array_append(a, 10 % (id - 4)),
  sequence(1, i), sequence(id, 20, 6), sequence(i, -20, -id), sequence(tinyint(i), 127Y, 50Y), sequence(id, id, 0),
  sequence(day, date_add(day, i)), sequence(day, date_add(day, 20), INTERVAL 7 DAYS),
  sequence(day, date_add(day, 90), INTERVAL 1 MONTH), sequence(day, date_sub(day, 731), INTERVAL -1 YEAR) FROM t;
-- error: INVALID_ARRAY_INDEX
SELECT a[i] FROM t;
-- error: INVALID_ARRAY_INDEX_IN_ELEMENT_AT
SELECT element_at(a, i) FROM t;
-- error: INVALID_PARAMETER_VALUE.START
SELECT slice(a, i - 1, 1) FROM t;
SET spark.sql.ansi.enabled = false;
SET spark.sql.legacy.negativeIndexInArrayInsert = true;
SELECT id, a[i], r[1].k, n[0][bigint(i)], element_at(s, i), element_at(r, -2), size(a), array_insert(a, i, id) FROM t;
-- error: INVALID_INDEX_OF_ZERO
SELECT element_at(a, i - 1) FROM t;
