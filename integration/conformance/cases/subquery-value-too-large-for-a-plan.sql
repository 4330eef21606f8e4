-- A query gives the right answer when a scalar subquery's value is too large to be written into the native plan.
CREATE TABLE picks USING parquet AS SELECT int(id) + 1 AS i FROM range(0, 3, 1, 1);
SELECT i, substring((SELECT repeat(string(max(i)), 70000000) FROM picks), i, i) FROM picks;
