-- A failing column below a union, on rows that a join above it drops. Spark 4.3 generates one function for all of it.
CREATE TABLE t USING parquet AS SELECT * FROM VALUES (1, 2), (2, 0) AS v(k, x);
CREATE TABLE u USING parquet AS SELECT * FROM VALUES (1, 3), (3, 0) AS v(k, x);
CREATE TABLE d USING parquet AS SELECT * FROM VALUES (1), (4) AS v(k);
-- all native
SELECT /*+ BROADCAST(d) */ q FROM (SELECT k, 6 / (x + 1) AS q FROM t UNION ALL SELECT k, 6 / (x + 1) FROM u) s JOIN d USING (k);
-- error: DIVIDE_BY_ZERO
SELECT q FROM (SELECT k, 6 / x AS q FROM t UNION ALL SELECT k, 6 / x FROM u) s WHERE k > 1;
