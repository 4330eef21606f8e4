-- NaN equals itself and exceeds infinity, and the two zeros are equal, in every comparison.
CREATE TABLE v (id INT, x DOUBLE, y DOUBLE, f FLOAT) USING parquet;
INSERT INTO v VALUES (1, double('NaN'), double('NaN'), float('NaN')), (2, double('NaN'), double('Infinity'), 1.5),
  (3, double('-0.0'), 0D, float('-0.0')),
  (4, -7.5, 2, -7.5), (5, NULL, 1, NULL), (6, NULL, NULL, 3);
-- native
SELECT id, x = y, x <=> y, x < y, x <= y, x > y, x >= y, isnan(x), isnan(f), greatest(x, y), least(x, y) FROM v;
-- native
SELECT id, x IN (double('NaN'), 0D), x IN (1D, NULL), x NOT IN (y, 5D), -x, abs(f), f % float(2), pmod(f, float(2))
  FROM v;
-- native
SELECT id FROM v WHERE x > 1e308 OR f = 0;
