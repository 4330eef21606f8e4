-- NOT IN keeps no row if the subquery has a null, and keeps every row, even a null one, if the subquery is empty.
-- all native
CREATE TABLE l (k INT, tag STRING, v INT) USING parquet;
CREATE TABLE r (k INT, tag STRING, w INT) USING parquet;
INSERT INTO l SELECT nullif(id % 11, 10), concat('t', id % 3), nullif(id, 7) FROM range(0, 60, 1, 2);
INSERT INTO r SELECT nullif(id % 9 + 4, 12), concat('t', id % 2), nullif(id * 2, 8) FROM range(0, 25, 1, 2);
SELECT * FROM l WHERE k NOT IN (SELECT k FROM r WHERE k IS NOT NULL);
SELECT * FROM l WHERE k NOT IN (SELECT k FROM r);
SET spark.sql.adaptive.enabled=false;
SELECT * FROM l WHERE k NOT IN (SELECT k FROM r WHERE w < 0);
