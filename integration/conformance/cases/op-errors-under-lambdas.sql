-- Spark interprets a higher-order function and its arguments, and the interpreter raises different errors from
-- generated code.
CREATE TABLE t USING parquet AS SELECT 7 AS high, 1 AS low;
-- error: _LEGACY_ERROR_TEMP_3243
SELECT sequence(high, low, low) FROM t;
-- error: java.lang.IllegalArgumentException
SELECT transform(sequence(high, low, low), x -> x + 1) FROM t;
-- error: java.lang.IllegalArgumentException
SELECT transform(array(high, low), x -> sequence(x, low, low)) FROM t;
-- error: DIVIDE_BY_ZERO
SELECT transform(array(high, low), x -> high div (x - 1)) FROM t;
-- error: DIVIDE_BY_ZERO
SELECT transform(array(low - 1), x -> concat(string(nullif(low, 1)), string(high div x))) FROM t;
