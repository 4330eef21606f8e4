-- A session variable that is not folded to a constant, and an approx_percentile whose decimal digits depend on the JDK.
CREATE TABLE amounts (d DECIMAL(30, 1)) USING parquet;
INSERT INTO amounts VALUES (-60464225424083021.0);
DECLARE OR REPLACE step INT DEFAULT 2;
SET spark.sql.optimizer.excludedRules=org.apache.spark.sql.catalyst.optimizer.ConstantFolding;
-- native
SELECT d + step FROM amounts;
SELECT approx_percentile(d, 0.5) FROM amounts;
