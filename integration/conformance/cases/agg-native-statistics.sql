-- Moments, covariance and correlation, with groups that are empty, of one row, or constant.
CREATE TABLE points (g INT, x DOUBLE, y DOUBLE) USING parquet;
INSERT INTO points SELECT id % 5, nullif(id * 37 % 101, 7) / 4, id * id % 89 + id / 50 FROM range(0, 3000, 1, 3);
INSERT INTO points VALUES (10, NULL, 1), (11, 2, 3), (12, 4, 5), (12, 4, 6);
-- native
SELECT g, var_pop(x), var_samp(x), stddev_pop(x), stddev_samp(y), skewness(x), kurtosis(x) FROM points GROUP BY g;
-- native
SELECT g, covar_pop(x, y), covar_samp(x, y), corr(x, y) FROM points WHERE g < 12 GROUP BY g;
-- native
SELECT stddev(x) FILTER (WHERE g = 1), corr(x, y), variance(g), regr_sxx(y, x) FROM points;
-- native
SELECT g, regr_slope(y, x), regr_intercept(y, x), regr_r2(y, x), regr_sxy(y, x) FROM points GROUP BY g;
-- native
SELECT g, regr_slope(x, y), regr_intercept(x, y), regr_r2(x, y) FROM points GROUP BY g;
-- error: DIVIDE_BY_ZERO
SELECT corr(x, y) FROM points WHERE g = 12;
SET spark.sql.ansi.enabled=false;
-- native
SELECT g, corr(x, y) FROM points GROUP BY g;
SET spark.sql.legacy.statisticalAggregate=true;
-- native
SELECT g, var_samp(x), skewness(x), covar_samp(x, y), corr(x, y) FROM points GROUP BY g;
