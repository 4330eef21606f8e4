-- Comparisons, conditionals, string matching and date parts, nulls included.
-- all native
CREATE TABLE e (id INT, a INT, b INT, s STRING, d DATE) USING parquet;
INSERT INTO e VALUES (1, 1, 2, 'special requests', DATE'2024-02-29'), (2, 5, 5, '50% _off_', DATE'1999-12-31'),
  (3, NULL, 0, NULL, NULL),
  (4, 9, NULL, 'Überraschung', DATE'1582-10-04'), (5, NULL, NULL, '', DATE'1970-01-01');
SELECT id, a = b, a <=> b, a <> b, a < b, a <= b, a > b, a >= b, a > 1 AND b > 1, a > 1 OR b > 1, NOT a BETWEEN 2 AND 6
  FROM e;
SELECT id, a IN (1, 9), a IN (1, NULL), a NOT IN (b, 9), a IN (1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12), s IN ('', 'x')
  FROM e;
SELECT id, CASE WHEN a < b THEN 'less' WHEN a = b THEN s END, CASE a WHEN 1 THEN b ELSE -1 END, if(a > 4, d, NULL),
  coalesce(a, b, id), nullif(a, b) FROM e;
SELECT id, s LIKE '%special%req%', s LIKE '_ber%', s LIKE '%!%%!_' ESCAPE '!', s NOT LIKE '%g', startswith(s, '5'),
  contains(s, 'ra'), substring(s, 2, 4), substring(s, -3) FROM e;
SELECT id, year(d), quarter(d), month(d), day(d), date_add(d, a), date_sub(d, 366), d < DATE'2000-01-01' FROM e;
