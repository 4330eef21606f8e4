-- Sorts, top-k and range partitioning, on keys whose common prefix is longer than the 256 bytes that a sort key holds.
CREATE TABLE t USING parquet AS
SELECT id, if(id % 11 = 0, NULL, concat(repeat('x', 240 + cast(id % 3 AS INT) * 10), hash(id % 40))) s,
  concat(array_repeat(7, 100), array(if(id % 7 = 0, NULL, hash(id % 25)))) a, cast(id % 5 - 2 AS DOUBLE) d
FROM range(0, 300, 1, 3);
-- all native
-- ordered
SELECT id, s FROM t ORDER BY s, d DESC, id;
-- ordered
SELECT id, s FROM t ORDER BY s DESC NULLS FIRST, id LIMIT 45;
-- ordered
SELECT id, a FROM t ORDER BY a DESC, s, id;
-- ordered
SELECT id FROM t ORDER BY upper(s), struct(a, d), id LIMIT 100;
SELECT id, rank() OVER (ORDER BY s) FROM (SELECT id, repeat(substr(cast(id + 1000 AS STRING), 1, 2), 2500000) s
  FROM range(0, 2, 1, 2));
