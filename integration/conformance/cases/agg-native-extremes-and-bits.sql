-- min, max, min_by, max_by, first, last and the bit aggregates, over values of every physical layout.
CREATE TABLE things (g INT, id BIGINT, b TINYINT, f FLOAT, s STRING, d DECIMAL(30, 2), day DATE,
  ok BOOLEAN) USING parquet;
INSERT INTO things SELECT id % 6, id, nullif(id % 200 - 100, 5), nullif(id % 17, 3) / 3,
  nullif(concat('a string number ', id % 91), 'a string number 4'), (id - 900) * 12345678901234567.89,
  date_add(DATE '2020-01-01', CAST(id % 400 AS INT)), id % 11 > 0 FROM range(0, 2000, 1, 1);
-- native
SELECT g, min(b), max(f), min(s), max(s), min(d), max(day), min(ok), bool_or(ok), count(b, f, s) FROM things GROUP BY g;
-- native
SELECT g, max_by(id, b), min_by(s, f), max_by(d, s), min_by(day, d) FROM things GROUP BY g;
-- native
SELECT g, first(s), last(f), first(b, true), last(s, true) FROM things GROUP BY g;
-- native
SELECT g, bit_and(b), bit_or(b), bit_xor(id), bit_and(id) FILTER (WHERE id < 0) FROM things GROUP BY g;
-- native
SELECT max_by(s, id), min_by(id, b), bit_xor(b), first(d), max(f) FROM things WHERE id < 0;
-- native
SELECT * FROM (SELECT g, b % 3 AS p, d FROM things) PIVOT (sum(d) FOR p IN (-1, 0, 2, 7));
