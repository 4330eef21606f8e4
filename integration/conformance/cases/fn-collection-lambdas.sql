-- Lambdas see outer columns and outer parameters, and never fail on an element that Spark skips.
-- all native
CREATE TABLE t (id INT, a ARRAY<INT>, s ARRAY<STRING>, n ARRAY<ARRAY<INT>>, w STRING) USING parquet;
INSERT INTO t SELECT /*+ COALESCE(1) */ * FROM VALUES
  (1, array(5, 0, 2), array('a string of some length', 'b'), array(array(1, 2), NULL, array(3)), 'b'),
  (2, array(NULL, 20, 1, 0), array(NULL, 'x', 'y', 'z', ''), array(array(), array(NULL)), NULL),
  (3, array(), array(), array(), 'c'), (4, NULL, array('q'), NULL, 'q'),
  (5, array(NULL, 30), NULL, array(array(7)), 'b');
SELECT id, transform(a, x -> x + id), transform(s, (x, i) -> struct(concat(x, w), i)), transform(a, x -> 1),
  transform(a, x -> s), transform(array(1, 2), x -> x * id),
  transform(n, (y, i) -> transform(y, (x, j) -> x * 100 + i * 10 + j + size(y) + id)), filter(a, x -> x > id),
  filter(s, (x, i) -> i % 2 = 0), filter(n, y -> exists(y, x -> x > id)), filter(s, x -> w = 'b'),
  exists(a, x -> x > 4), exists(s, x -> x = w), forall(a, x -> x > 0), forall(s, x -> x IS NOT NULL),
  zip_with(a, s, (x, y) -> concat(string(x), y, w)), zip_with(n, a, (x, y) -> array_append(x, y)) FROM t;
SELECT id, exists(a, x -> 10 div x >= 2), forall(a, x -> 10 div x < 2), transform(a, x -> if(x = 0, NULL, 10 div x)),
  transform(filter(a, x -> x != 0), x -> 10 div x), aggregate(a, 10 div (id - 4), (sum, x) -> sum + coalesce(x, 0)),
  aggregate(s, '', (all, x) -> concat(coalesce(x, '?'), all, 'of some length'), all -> concat(all, w)),
  reduce(a, named_struct('n', 0, 'top', 0), (acc, x) -> named_struct('n', acc.n + 1, 'top', greatest(acc.top, x)),
  acc -> acc.top - acc.n), aggregate(n, array(id), (acc, y) -> concat(acc, coalesce(y, array()))),
  aggregate(n, 0, (acc, y) -> acc + aggregate(y, acc, (p, x) -> p + x)), aggregate(a, id, (acc, x) -> acc) FROM t;
SELECT id FROM t WHERE id > 1 AND exists(a, x -> x > id) AND size(filter(a, x -> x IS NULL)) > 0;
-- error: DIVIDE_BY_ZERO
SELECT exists(a, x -> 10 div x > 100) FROM t;
