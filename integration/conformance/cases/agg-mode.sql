-- mode chooses the same value as Spark among ties, for every type, in every aggregation mode and over windows.
CREATE TABLE votes (id INT, g INT, n INT, s STRING, x DOUBLE, price DECIMAL(9, 2), wide DECIMAL(30, 3)) USING parquet;
-- In each of 100 groups, most values tie. The groups' sizes make Spark's hash map grow up to three times.
INSERT INTO votes SELECT id, g, n, concat(repeat('é', n % 7), n), n / 7, n / 8 + n % 3 * 0.01, n * 1234567890123456789.5
FROM (SELECT id, id % 100 AS g, nullif(hash(id) % 5000, 0) AS n FROM range(0, 24000, 1, 1) WHERE id div 100 <= id % 100 * 2.3);
CREATE TABLE odd (g INT, x DOUBLE) USING parquet;
INSERT INTO odd SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 0D), (1, double('-0.0')), (2, double('-0.0')), (2, 0D), (2, 1D),
  (3, double('NaN')), (3, -double('NaN')), (3, 1D), (4, NULL), (5, double('NaN')), (5, double('Infinity'));
-- Spark compares binaries and nested values as objects, and hashes a wide decimal through Double.toString.
SELECT g, mode(array(n % 2), true) FROM votes GROUP BY g;
SELECT g, mode(wide) FROM votes GROUP BY g;
SELECT mode(s COLLATE UTF8_LCASE, true) FROM VALUES ('b'), ('B'), ('a') AS t(s) WHERE s <> '';
-- Where tied values collide in the hash map, Spark's own choice depends on how the rows fall into tasks.
-- error: USER_RAISED_EXCEPTION
SELECT assert_true(count(*) = 0) FROM (
  SELECT id % 100, mode(hash(id)) FROM range(0, 4000, 1, 1) GROUP BY 1
  EXCEPT SELECT id % 100, mode(hash(id)) FROM range(0, 4000, 1, 2) GROUP BY 1);
-- all native
SELECT g, mode(n), mode(s), mode(x), mode(price), mode(n * 3000000000), mode(-abs(bigint(n))) FROM votes GROUP BY g;
SELECT g, mode(n % 2 = 0), mode(tinyint(n % 100)), mode(smallint(n)), mode(float(x)) FROM votes GROUP BY g;
SELECT g, mode(date_from_unix_date(n)), mode(timestamp_seconds(n)), mode(CAST(n AS INTERVAL MONTH)) FROM votes GROUP BY g;
SELECT g, mode(CAST(n * 98765432.1 AS DECIMAL(15, 1))), mode(CAST(x / 1000 AS DECIMAL(15, 15))) FROM votes GROUP BY g;
SELECT g, mode(n % 9), mode(s) FILTER (WHERE n > 0), mode('constant'), count(*) FROM votes GROUP BY g;
SELECT mode(n), mode(s), mode(id) FROM votes;
SELECT mode(n), mode(s, true) FROM votes WHERE id < 0;
SELECT g, mode(n, true), mode(s, true), mode(x, false), mode(wide, true), mode(price, true) FROM votes GROUP BY g;
SELECT g, mode() WITHIN GROUP (ORDER BY s), mode() WITHIN GROUP (ORDER BY wide DESC) FROM votes GROUP BY g;
SELECT g, string(mode(x)), string(mode(x, true)), string(mode() WITHIN GROUP (ORDER BY float(x) DESC)) FROM odd GROUP BY g;
SELECT g, mode(n % 50, true), count(DISTINCT s) FROM votes GROUP BY g;
SELECT id % 3000, mode(n % 5, true) FROM (SELECT /*+ REPARTITION(3, s) */ * FROM votes) GROUP BY 1;
SELECT id, mode(n) OVER (PARTITION BY g), mode(s) OVER (PARTITION BY g ORDER BY id),
  mode(n % 20) OVER (PARTITION BY g ORDER BY id ROWS BETWEEN 9 PRECEDING AND 2 PRECEDING) FROM votes WHERE g < 40;
