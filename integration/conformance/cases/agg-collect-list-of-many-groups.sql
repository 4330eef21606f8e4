-- With more groups than fit a CPU cache, a partial collect_list passes rows through, and each list keeps the input
-- order.
-- all native
-- Spark keeps the input order only while it aggregates by hashing. Once it falls back to sorting, it changes the order
-- within the lists that it has already begun.
SET spark.sql.objectHashAggregate.sortBased.fallbackThreshold=100000;
CREATE TABLE t USING parquet AS SELECT id % 70000 AS k, repeat('x', int(id % 19)) AS word, smallint(id % 1000) AS small
  FROM range(0, 280000, 1, 1);
SELECT count(*), bit_xor(xxhash64(k, words, smalls))
  FROM (SELECT k, collect_list(word) AS words, collect_list(small) AS smalls FROM t GROUP BY k);
SELECT count(*), bit_xor(xxhash64(k, words)) FROM (SELECT k, collect_list(word) AS words FROM t GROUP BY k);
SELECT count(*), bit_xor(xxhash64(k, words))
  FROM (SELECT k, collect_list(word) FILTER (WHERE k % 3 > 0 AND small > 9) AS words FROM t GROUP BY k);
SELECT count(*), bit_xor(xxhash64(k, items)) FROM (SELECT k, collect_list(struct(small, array(word, NULL))) AS items
  FROM t GROUP BY k);
