-- Join keys of each flat type, with NaN, -0.0, extreme integers and long strings.
-- all native
CREATE TABLE t (id INT, b BOOLEAN, y TINYINT, n BIGINT, f DOUBLE, d DECIMAL(12, 2), w DECIMAL(38, 6), s STRING,
  day DATE) USING parquet;
INSERT INTO t VALUES
  (1, true, -128, -9223372036854775808, double('NaN'), 1.50, 99999999999999999999999999999999.999999, '',
  DATE '1970-01-01'),
  (2, false, 127, 9223372036854775807, -0.0D, -1.50, 1.5, 'twelve bytes', DATE '1969-12-31'),
  (3, true, 0, 0, 0.0D, 1.50, -1.5, 'thirteen byte', DATE '9999-12-31'),
  (4, NULL, 127, 4294967296, double('NaN'), NULL, 1.5, 'thirteen bytes', NULL),
  (5, false, NULL, NULL, NULL, 0, NULL, NULL, DATE '1970-01-01'),
  (6, NULL, -1, 0, double('inf'), 0, 18446744073709551616, 'thirteen byte', DATE '1969-12-31');
SELECT l.id, r.id FROM t l JOIN t r ON l.b = r.b;
SELECT l.id, r.id, r.y FROM t l JOIN t r ON l.y = r.y;
SELECT l.id, r.id, r.n FROM t l JOIN t r ON l.n = r.n;
SELECT l.id, r.id, l.f, r.f FROM t l JOIN t r ON l.f = r.f;
SELECT l.id, r.id, r.d FROM t l LEFT JOIN t r ON l.d = r.d;
SELECT l.id, r.id, r.w FROM t l FULL JOIN t r ON l.w = r.w;
SELECT l.id, r.id, r.s FROM t l RIGHT JOIN t r ON l.s = r.s;
SELECT l.id, r.id FROM t l JOIN t r ON l.day = r.day AND l.b = r.b;
SELECT /*+ MERGE(r) */ l.id, r.* FROM t l FULL JOIN t r ON l.s = r.s AND l.n = r.n AND l.f = r.f;
