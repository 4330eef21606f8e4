-- When expressions produce large values, Accel splits the batch and evaluates them again. The answers must not change.
CREATE TABLE t USING parquet AS SELECT id FROM range(0, 3000, 1, 1);
CREATE TABLE arrays USING parquet AS SELECT id, transform(sequence(1, 1000), i -> hash(id, i)) a FROM range(0, 4, 1, 1);
SELECT sum(crc32(format_string('%9000d', id))) FROM t;
-- all native
SELECT sum(x) FROM (SELECT explode(sequence(id, id + 2000)) x FROM t);
SELECT count(*), max(s)
  FROM (SELECT explode(sequence(timestamp_seconds(id), timestamp_seconds(id + 60000), INTERVAL 1 MINUTE)) s FROM t);
SELECT sum(hash(transform(a, x -> size(filter(a, y -> y < x))))) FROM arrays;
SELECT sum(crc32(replace(lpad(cast(id AS STRING), 6000, 'ab'), 'a', 'x,y'))) FROM t;
SELECT sum(crc32(concat(rpad('é', 70000, 'abc'), cast(id AS STRING), space(70000)))) FROM t WHERE id < 200;
SELECT sum(crc32(to_json(flatten(array_repeat(array(id, id + 1), 400))))) FROM t;
SELECT sum(crc32(repeat('ab', IF(id = 777, 6000000, 3)))) FROM t;
SELECT count(*) FROM t WHERE crc32(repeat(cast(id AS STRING), 5000)) % 3 = 0;
SELECT sum(element_at(IF(id % 2 = 0, sequence(1, 5000), sequence(2, 5001)), cast(id + 1 AS INT))) FROM t;
SELECT rand(7), monotonically_increasing_id(), crc32(repeat(cast(id AS STRING), 5000)) FROM t;
-- ordered
SELECT id FROM t ORDER BY repeat(cast(hash(id) AS STRING), 1000) LIMIT 3;
SELECT count(*) FROM t a JOIN t b ON b.id < 2 AND crc32(repeat(cast(a.id + b.id AS STRING), 3000)) % 2 = 0;
SELECT sum(crc32(m)) FROM (SELECT max(repeat(cast(id AS STRING), 3000)) m FROM t GROUP BY id % 600);
SELECT sum(crc32(s) + x)
  FROM (SELECT /*+ REPARTITION(4, x) */ * FROM (SELECT repeat(cast(id AS STRING), 20000) s, explode(sequence(1, 300)) x
  FROM t WHERE id < 3));
-- error: DIVIDE_BY_ZERO
SELECT sum(size(sequence(id, id + 2000)) div (id - 2500)) FROM t;
