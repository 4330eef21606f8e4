-- input_file_name() and its block functions above generators, broadcast joins and shuffles.
CREATE TABLE docs USING parquet AS SELECT id, int(id % 5) AS k, sequence(1, int(id % 3) + 1) AS parts
FROM range(0, 40, 1, 4);
-- all native
SELECT id, part, input_file_name(), input_file_block_length()
FROM docs LATERAL VIEW explode(parts) AS part WHERE part > 1;
SELECT /*+ BROADCAST(r) */ d.id, r.id, input_file_name() FROM docs d LEFT JOIN range(3) r ON d.k = r.id;
SELECT /*+ BROADCAST(r) */ input_file_name(), count(*) FROM range(3) r JOIN docs d ON d.k < r.id
LATERAL VIEW OUTER posexplode(parts) p AS at, part GROUP BY 1;
SELECT /*+ MERGE(r) */ d.id, input_file_name(), input_file_block_start() FROM docs d JOIN range(3) r ON d.k = r.id;
