-- Partition values and file metadata arrive as constants beside the columns in the files.
CREATE TABLE visits (n INT, page STRING, day DATE, site STRING) USING parquet PARTITIONED BY (day, site);
INSERT INTO visits SELECT id, concat('p', id % 5), DATE'2020-01-01' + CAST(id % 2 AS INT),
  CASE id % 3 WHEN 0 THEN 'a b/c%' WHEN 1 THEN 'z' END FROM range(0, 40, 1, 1);
-- native
SELECT * FROM visits;
-- native
SELECT site, day, count(*) FROM visits GROUP BY site, day;
-- native
SELECT n FROM visits WHERE day = DATE'2020-01-02' AND site IS NULL AND n > 10;
-- native
SELECT sum(n) FROM visits WHERE site = 'nowhere';
-- native
SELECT n FROM visits WHERE site = 'nowhere' ORDER BY n LIMIT 1;
-- native
SELECT n, site, _metadata.file_name, _metadata.file_size, _metadata.file_modification_time FROM visits;
-- native
SELECT n, _metadata.row_index FROM visits;
-- native
SELECT n, input_file_name() FROM visits WHERE n > 3;
