-- Joins over many batches: dense and sparse keys, keys with many rows, and runtime filters from a join to its scan.
-- all native
CREATE TABLE fact (k BIGINT, sparse BIGINT, g INT, v INT) USING parquet;
CREATE TABLE dim (k BIGINT, sparse BIGINT, g INT, name STRING) USING parquet;
CREATE TABLE tiny (g INT, label STRING) USING parquet;
INSERT INTO fact SELECT nullif(id DIV 3, 17), id DIV 3 * 1000000007, id % 7, id % 100 FROM range(0, 60000, 1, 2);
INSERT INTO dim SELECT id * 2, id * 2 * 1000000007, nullif(id % 9, 8), concat('a name that is not inline ', id)
  FROM range(0, 12000, 1, 2);
INSERT INTO tiny VALUES (1, 'one'), (2, NULL), (3, 'three, at some length'), (3, 'three');
SELECT count(*), sum(v), max(name) FROM fact JOIN dim ON fact.k = dim.k;
SELECT count(*), sum(v), count(name), min(name) FROM fact LEFT JOIN dim ON fact.sparse = dim.sparse;
SELECT label, count(*), sum(v) FROM fact JOIN dim ON fact.k = dim.k JOIN tiny ON dim.g = tiny.g GROUP BY label;
SELECT label, count(*), count(name) FROM fact LEFT JOIN dim ON fact.k = dim.k JOIN tiny ON fact.g = tiny.g
  GROUP BY label;
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT count(*), count(v), count(name) FROM fact FULL JOIN dim ON fact.k = dim.k AND fact.g = dim.g;
SELECT label, count(*), sum(v) FROM tiny LEFT JOIN fact ON fact.g = tiny.g AND v < tiny.g * 2 - 3 GROUP BY label;
SELECT count(*), sum(v) FROM fact a
WHERE EXISTS (SELECT 1 FROM fact b WHERE b.k = a.k AND b.g <> a.g)
  AND NOT EXISTS (SELECT 1 FROM fact c WHERE c.k = a.k AND c.v > a.v);
SELECT count(*), max(name) FROM dim SEMI JOIN fact ON fact.sparse = dim.sparse;
SELECT count(*), max(name) FROM dim ANTI JOIN fact ON fact.k = dim.k;
