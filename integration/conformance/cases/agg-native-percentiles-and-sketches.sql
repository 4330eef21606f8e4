-- Exact percentiles, and approximate aggregates, whose estimates must be identical to Spark's.
CREATE TABLE readings (g INT, n BIGINT, x DOUBLE, d DECIMAL(9, 2), wide DECIMAL(24, 3), s STRING,
  times INT) USING parquet;
INSERT INTO readings SELECT id % 2, id * 7919 % 100003, nullif(id % 1009, 1) / 7, id % 733 / 4,
  id % 41 * 1000000000000000.125, concat('sensor ', id % 1800), id % 3 FROM range(0, 130000, 1, 1);
-- native
SELECT g, percentile(n, 0.3), median(x), percentile(d, array(0, 0.25, 1)), percentile(wide, 0.77, times) FROM readings
  GROUP BY g;
-- native
SELECT percentile_cont(0.1) WITHIN GROUP (ORDER BY x DESC), percentile(x, 0.5) FILTER (WHERE g > 5) FROM readings;
-- error: NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION
SELECT percentile(x, 0.5, times - 1) FROM readings;
-- native
SELECT g, approx_percentile(n, array(0.9, 0.001, 0.5)), approx_percentile(x, 0.4, 50), approx_percentile(d, 0.7)
  FROM readings GROUP BY g;
-- native
SELECT g, approx_count_distinct(n), approx_count_distinct(x), approx_count_distinct(s), approx_count_distinct(wide),
  approx_count_distinct(times) FROM readings GROUP BY g;
-- native
SELECT approx_count_distinct(s, 0.1), approx_count_distinct(d, 0.2), approx_count_distinct(n, 0.02) FROM readings;

-- The two zeros are equal, so there is nothing to interpolate between them.
-- native
SELECT string(median(z)) FROM (SELECT double(element_at(array('-0.0', '0.0'), int(id) + 1)) AS z FROM range(0, 2, 1, 1));
