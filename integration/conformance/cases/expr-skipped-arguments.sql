-- An argument that can fail is evaluated on exactly the rows on which Spark evaluates it.
CREATE TABLE s (id INT, a INT, z INT, big INT) USING parquet;
INSERT INTO s VALUES (1, 6, 3, 1), (2, NULL, 0, NULL), (3, 4, NULL, 2147483647), (4, -9, 2, NULL);
-- native
SELECT id, a + id div z, a < id % z, a div z, (big + 1) div z, pmod(big + 2, z) FROM s;
-- native
SELECT id, coalesce(nullif(id, 1), 10 div z), a IN (4, big + 1), if(z = 0, 0, 11 div z), z = 0 OR 12 div z > 3 FROM s;
-- native
SELECT id, try_divide(id + 2147483646, z) FROM s WHERE id < 4;
-- native
SELECT id FROM s WHERE a > 0 AND id div z = 0;
-- native
SELECT id, trunc(date_from_unix_date(big + 1), 'day'), date_trunc('age', timestamp_seconds(13 div z)),
  round(14 div z, CAST(NULL AS INT)), bround(15 / z, CAST(NULL AS INT)) FROM s;
-- native
SELECT id, locate('1', string(18 div z), a) FROM s;
-- native
SELECT id, concat(string(a), string(19 div z)), concat(binary(string(a)), binary(string(20 div z))),
  concat(sequence(1, a), array(id div z)) FROM s;
SELECT id, array_join(array(string(16 div z)), ',', string(a)) FROM s;
-- error: DIVIDE_BY_ZERO
SELECT array_join(array('x'), string(a), string(17 div z)) FROM s;
-- error: DIVIDE_BY_ZERO
SELECT id div z + a FROM s;
-- error: DIVIDE_BY_ZERO
SELECT a > 0 AND id div z = 0 FROM s;
SET spark.sql.ansi.enabled=false;
-- A quotient of more than 39 digits is an error in this mode too.
CREATE TABLE q (w DECIMAL(38, 0), d DECIMAL(10, 0)) USING parquet;
INSERT INTO q VALUES (99999999999999999999999999999999999999, NULL), (0, 5);
-- native
SELECT d * (w % 0.00003), d + pmod(w, 0.00007), d - (w div 0.00009) FROM q;
