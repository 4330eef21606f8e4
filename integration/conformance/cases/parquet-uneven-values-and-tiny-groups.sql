-- Large values after many small ones, in one huge page and in many, and a file of many tiny row groups.
CREATE TABLE huge_page USING parquet OPTIONS ('parquet.enable.dictionary' 'false') AS
SELECT id, s, array(s, NULL, 'a') a FROM (
  SELECT id, if(id % 9 = 0, NULL, concat(id, repeat(md5(cast(id AS STRING)), if(id < 2000, 0, 4000)))) s
  FROM range(0, 2120, 1, 1));
CREATE TABLE many_pages USING parquet
OPTIONS ('parquet.page.size.row.check.min' '2', 'parquet.page.size.row.check.max' '2') AS SELECT * FROM huge_page;
CREATE TABLE tiny_groups USING parquet OPTIONS ('parquet.block.row.count.limit' '3') AS
SELECT id, concat('v', id) s, array(id) a FROM range(0, 3000, 1, 1);
-- all native
SELECT id, hash(s), hash(a) FROM huge_page;
SELECT id, hash(s), hash(a) FROM huge_page WHERE id % 50 = 1;
SELECT id, hash(s), hash(a) FROM many_pages;
SELECT id, hash(s), hash(a) FROM many_pages WHERE id > 2050 AND id % 2 = 0;
SET spark.sql.files.maxPartitionBytes=50k;
SELECT * FROM tiny_groups;
SELECT * FROM tiny_groups WHERE s = 'v1234' OR id BETWEEN 2000 AND 2010;
