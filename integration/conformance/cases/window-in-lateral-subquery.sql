-- A window in a lateral subquery, where Spark's decorrelation puts plain columns among the window expressions.
CREATE TABLE pairs (a INT, b INT) USING parquet;
INSERT INTO pairs VALUES (0, 1), (0, 3), (1, 2);
SELECT * FROM pairs l JOIN LATERAL (SELECT sum(r.b) OVER (ORDER BY r.a) FROM pairs r WHERE r.a >= l.a);
