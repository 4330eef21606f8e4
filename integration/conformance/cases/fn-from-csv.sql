-- from_csv of ordinary and malformed records, with options, and with a column for corrupt records.
CREATE TABLE t USING parquet AS SELECT * FROM VALUES
  ('1,a,2024-01-31'), ('2,"b, \\"c\\"",'), ('x,y,z'), ('3'), ('4,d,2024-01-31,extra'), (''), (NULL) v(line);
-- native
SELECT from_csv(line, 'id INT, name STRING, day DATE') FROM t;
-- native
SELECT from_csv(line, 'id INT, name STRING, day DATE').name FROM t;
-- native
SELECT from_csv(replace(line, ',', ';'), 'id INT, name STRING', map('sep', ';', 'nullValue', 'a')) FROM t;
-- native
SELECT from_csv(line, 'id INT, name STRING, day DATE, _corrupt_record STRING') FROM t;
SELECT from_csv(line, 'id INT, name STRING, day DATE, _corrupt_record STRING', map('locale', 'de')) FROM t;
