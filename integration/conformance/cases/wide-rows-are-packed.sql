-- Sorts and exchanges of over a hundred columns, where Accel packs each row into one binary value.
CREATE TABLE t USING parquet AS
SELECT id, array(id, NULL) a, c0, c1, c2, c3,
  c0 c4, c1 c5, c2 c6, c3 c7, c0 c8, c1 c9, c2 c10, c3 c11, c0 c12, c1 c13, c2 c14, c3 c15, c0 c16, c1 c17, c2 c18,
  c3 c19, c0 c20, c1 c21, c2 c22, c3 c23, c0 c24, c1 c25, c2 c26, c3 c27, c0 c28, c1 c29, c2 c30, c3 c31, c0 c32,
  c1 c33, c2 c34, c3 c35, c0 c36, c1 c37, c2 c38, c3 c39, c0 c40, c1 c41, c2 c42, c3 c43, c0 c44, c1 c45, c2 c46,
  c3 c47, c0 c48, c1 c49, c2 c50, c3 c51, c0 c52, c1 c53, c2 c54, c3 c55, c0 c56, c1 c57, c2 c58, c3 c59, c0 c60,
  c1 c61, c2 c62, c3 c63, c0 c64, c1 c65, c2 c66, c3 c67, c0 c68, c1 c69, c2 c70, c3 c71, c0 c72, c1 c73, c2 c74,
  c3 c75, c0 c76, c1 c77, c2 c78, c3 c79, c0 c80, c1 c81, c2 c82, c3 c83, c0 c84, c1 c85, c2 c86, c3 c87, c0 c88,
  c1 c89, c2 c90, c3 c91, c0 c92, c1 c93, c2 c94, c3 c95, c0 c96, c1 c97, c2 c98, c3 c99, c0 c100, c1 c101, c2 c102,
  c3 c103, c0 c104, c1 c105, c2 c106, c3 c107, c0 c108, c1 c109, c2 c110, c3 c111, c0 c112, c1 c113, c2 c114, c3 c115,
  c0 c116, c1 c117, c2 c118, c3 c119
FROM (SELECT
  concat('v', hash(id, 1) % 100) c0, if(id % 7 = 1, NULL, id + 2) c1,
  repeat('ab', cast(id + 3 AS INT) % 200) c2, cast(id / 4 AS DECIMAL(30, 4)) c3,
  id FROM range(0, 500, 1, 2));
-- all native
SELECT /*+ REPARTITION(50, id) */ * FROM t;
-- ordered
SELECT * FROM t ORDER BY c4, c1 + 1 DESC, id;
-- ordered
SELECT * FROM t ORDER BY c5 DESC, id LIMIT 20;
SELECT /*+ BROADCAST(t) */ t.* FROM range(0, 600, 7) r JOIN t ON r.id = t.id;
