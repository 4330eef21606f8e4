-- A malformed constant pattern fails even if no row reaches it, because Spark compiles it when it generates code.
CREATE TABLE t USING parquet AS SELECT id, string(id) AS s FROM range(0, 4, 1, 1);
-- error: INVALID_FORMAT.ESC_AT_THE_END
SELECT s LIKE 'a#' ESCAPE '#' FROM t WHERE id % 7 = 6;
-- error: INVALID_FORMAT.ESC_IN_THE_MIDDLE
SELECT IF(id % 7 = 6, s LIKE r'a\b', NULL) FROM t;
-- error: INVALID_FORMAT.ESC_IN_THE_MIDDLE
SELECT s LIKE ANY (r'a\b', 'c_d') FROM t WHERE id % 7 = 6;
-- error: java.util.regex.PatternSyntaxException
SELECT s RLIKE '(' FROM t WHERE id % 7 = 6;
SELECT transform(array(s), x -> IF(id % 7 = 6, x LIKE r'a\b', NULL)) FROM t;
