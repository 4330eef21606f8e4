-- hash and xxhash64 of every type, and digest functions such as md5.
-- all native
CREATE TABLE things (id INT, t BOOLEAN, b TINYINT, h SMALLINT, n BIGINT, f FLOAT, x DOUBLE, m DECIMAL(9,2),
  w DECIMAL(38,2), s STRING, d DATE, ts TIMESTAMP, bits INT) USING parquet;
INSERT INTO things VALUES (1, true, -1, -300, -5, float('-0.0'), double('-0.0'), -1.28, -1.28, '', DATE '1969-01-01',
  TIMESTAMP '2020-01-01 01:02:03', 0),
  (2, false, 127, 300, 9223372036854775807, float('NaN'), double('NaN'), 1.28, 1.28, 'añ山🌵', DATE '2024-02-29',
  TIMESTAMP '1960-01-01 00:00:00', 224),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 256),
  (4, true, 0, 0, 0, 1.5, -2.5, 0, 0, repeat('lantern', 11), NULL, NULL, 384),
  (5, true, 1, 1, 1, 1, 1, 1, -999999999999999999999999999999999999.99, 'abc', NULL, NULL, 512),
  (6, true, 1, 1, 1, 1, 1, 1, 184467440737095516.15, 'abc', NULL, NULL, 1);
SELECT id, hash(id), hash(t, b, h, n, f, x, m, w, s, d, ts), hash(NULL, s, 3), xxhash64(id), xxhash64(t),
  xxhash64(b, h), xxhash64(n), xxhash64(f, x), xxhash64(m, w),
  xxhash64(m * m), xxhash64(s), xxhash64(d, ts, NULL, 'k'), hash(split(s, 'a'), struct(w, x)),
  xxhash64(split(s, 'a'), struct(w, x)),
  md5(s), sha1(s), sha2(s, bits), sha2(s, 256), crc32(s) FROM things;
