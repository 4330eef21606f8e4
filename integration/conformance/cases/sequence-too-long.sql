-- A sequence of more than Spark's 2,147,483,632 elements fails before anything is allocated.
CREATE TABLE stops USING parquet AS SELECT * FROM VALUES (2147483633L), (-2147483631L), (9223372036854775807L) AS v(n);
-- all native

-- error: COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER
SELECT size(sequence(1L, n)) FROM stops WHERE n = 2147483633;

-- error: COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER
SELECT size(sequence(1L, n)) FROM stops WHERE n < 0;

-- error: COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER
SELECT size(sequence(1L, n)) FROM stops WHERE n > 2147483633;
