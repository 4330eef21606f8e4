-- Seeded rand and monotonically_increasing_id match Spark in each partition, and advance only on the rows that evaluate
-- them.
-- all native
CREATE TABLE draws USING parquet AS SELECT id FROM range(0, 10000, 1, 3);
SELECT id, rand(7), rand(7) + 1, rand(-9000000000), randn(3), IF(id % 3 = 0, rand(1), randn(1)),
  monotonically_increasing_id(), spark_partition_id() FROM draws WHERE id % 7 <> 0;
SELECT id FROM draws WHERE rand(5) < 0.01 AND id % 2 = 0;
