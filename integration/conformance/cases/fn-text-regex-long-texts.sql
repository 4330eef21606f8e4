-- If a regular expression's group repeats too often for the native matcher to backtrack, Spark evaluates that row.
CREATE TABLE t USING parquet AS SELECT repeat('ab', n) s FROM VALUES (0), (3), (200000) v(n);
-- all native
SELECT length(regexp_extract(s, '(?:ab)*', 0)), s RLIKE '^(ab)+$', length(regexp_replace(s, '(?:ab)+', 'x')) FROM t;
SELECT length(regexp_replace(s, 'a', '$0$0$0')), size(split(s, 'b')) FROM t;
