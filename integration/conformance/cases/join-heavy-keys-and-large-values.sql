-- Joins in which one key has very many rows, and joins whose conditions look into large values on either side.
CREATE TABLE big USING parquet AS
SELECT id j, IF(id = 3, NULL, sequence(id, id + 30000)) xs, map('k', repeat(string(id), 50000)) m,
  repeat(string(id), 100000) s FROM range(0, 12, 1, 1);
CREATE TABLE many USING parquet AS SELECT id, int(id % 2) k, id % 13 j FROM range(0, 20000, 1, 1);
CREATE VIEW a AS SELECT id div 100000000 k, id v FROM range(60000);
CREATE VIEW b AS SELECT id div 100000000 k, id v FROM range(20000);
-- all native
SELECT count(*) FROM a LEFT SEMI JOIN b ON a.k = b.k AND a.v <> b.v;
SELECT /*+ MERGE(a) */ count(*) FROM b LEFT ANTI JOIN a ON a.k = b.k AND a.v % 100 < b.v;
SELECT count(*) FROM a WHERE v < 0 OR EXISTS (SELECT 1 FROM b WHERE a.v > b.v + 5);
SELECT sum(xs[k]) FROM many CROSS JOIN (SELECT * FROM big WHERE j = 1);
SELECT /*+ BROADCAST(big) */ sum(xs[k]), count(xs), count_if(startswith(m['k'], string(k))),
  count_if(startswith(s, string(k))) FROM many LEFT JOIN big USING (j);
SELECT /*+ SHUFFLE_HASH(big) */ sum(xs[k]), count_if(startswith(s, string(k))) FROM many JOIN big USING (j);
SELECT /*+ BROADCAST(big) */ count(*) FROM many JOIN big ON many.j = big.j AND xs[k] % 3 = 0;
SELECT /*+ BROADCAST(many) */ sum(xs[k]) FROM (SELECT * FROM many WHERE id < 1000) many JOIN big USING (j);
