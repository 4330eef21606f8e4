-- listagg and string_agg, with delimiters, WITHIN GROUP, DISTINCT and binaries, and over windows.
CREATE TABLE words (id INT, g INT, n INT, s STRING, x DOUBLE, wide DECIMAL(30, 3)) USING parquet;
INSERT INTO words SELECT id, id % 40, nullif(hash(id) % 6, 1), CASE WHEN id % 11 = 0 OR id % 40 = 7 THEN NULL ELSE repeat(concat('é', id % 13), id % 7) END,
  element_at(array(0D, double('-0.0'), double('NaN'), -1D, NULL), int(id % 9 % 5 + 1)), hash(id) % 4 * 1234567890123456789.5 FROM range(0, 6000, 1, 1);
-- A collation changes the order, so Spark runs this one.
SELECT listagg(s) WITHIN GROUP (ORDER BY s COLLATE UTF8_LCASE) FROM VALUES ('a'), ('B'), ('c') AS t(s) WHERE s <> '';
-- all native
SELECT g, listagg(s), listagg(s, ', '), string_agg(s, ''), listagg(s, NULL), listagg(n, '+'), listagg('c', '-') FROM words GROUP BY g;
SELECT listagg(s, '|'), listagg(s, '|') FILTER (WHERE n > 3) FROM words;
SELECT listagg(s, ','), listagg(s) WITHIN GROUP (ORDER BY n) FROM words WHERE id < 0;
SELECT g, listagg(s, ',') WITHIN GROUP (ORDER BY s), listagg(s, ',') WITHIN GROUP (ORDER BY s DESC) FROM words GROUP BY g;
-- Rows with equal keys stay in input order.
SELECT g, listagg(s, ',') WITHIN GROUP (ORDER BY n), listagg(s, ',') WITHIN GROUP (ORDER BY n DESC),
  listagg(s, ',') WITHIN GROUP (ORDER BY n NULLS LAST, x DESC NULLS FIRST),
  listagg(s, ',') WITHIN GROUP (ORDER BY wide, s DESC), listagg(s, ',') WITHIN GROUP (ORDER BY array(n, 1), struct(x))
FROM words GROUP BY g;
SELECT g, listagg(binary(s)), listagg(binary(s), X'00FF') WITHIN GROUP (ORDER BY binary(s) DESC),
  listagg(binary(s), X'2C') WITHIN GROUP (ORDER BY -id) FROM words GROUP BY g;
-- The sort key is not evaluated where the value is null.
SELECT g, listagg(s, ',') WITHIN GROUP (ORDER BY 1 / (id % 11), id) FROM words GROUP BY g;
SELECT g, listagg(DISTINCT s, ',') WITHIN GROUP (ORDER BY s DESC), count(*) FROM words GROUP BY g;
SELECT g, length(listagg(DISTINCT s, ',')) FROM words GROUP BY g;
SELECT g, length(listagg(DISTINCT s)), count(DISTINCT n), length(listagg(s, ',')) FROM words GROUP BY g;
SELECT id % 2000, listagg(s, ',') WITHIN GROUP (ORDER BY id DESC) FROM (SELECT /*+ REPARTITION(3, n) */ * FROM words) GROUP BY 1;
SELECT id, listagg(s, ',') OVER (PARTITION BY g ORDER BY id), listagg(s, ',') WITHIN GROUP (ORDER BY id DESC) OVER (PARTITION BY g),
  listagg(s) OVER (PARTITION BY g ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING) FROM words WHERE id < 900;
