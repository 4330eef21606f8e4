-- sin, cos, tan, cot, sec and csc give the same result as the running JVM, to the last bit.
CREATE TABLE angles USING parquet AS SELECT randn(1) * pow(10, id % 9 - 3) AS x FROM range(0, 20000, 1, 1);
SELECT x, sin(x), cos(x), tan(x), cot(x), sec(x), csc(x) FROM angles;
