-- An aggregate evaluates an argument only for the rows on which Spark's update expression does.
CREATE TABLE ads (k INT, clicks INT, views INT, n INT) USING parquet;
INSERT INTO ads SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 1, 2, 1), (2, 3, 4, 5), (1, 0, 0, NULL), (2, 1, 0, NULL);
-- all native
SELECT first(clicks / views), any_value(clicks / views), max_by(clicks / views, views), min_by(clicks / views, n)
  FROM ads;
SELECT k, first(cast(clicks / views AS STRING)), max_by(array(clicks / views), views) FROM ads GROUP BY k;
SELECT k, first(clicks / views), first(clicks / views + 1) FROM ads GROUP BY ROLLUP(k);
SELECT first(clicks / views) FILTER (WHERE k = 2), first(clicks / n), sum(clicks / n) FROM ads;
SELECT count(n, clicks / views) FROM ads;
SELECT covar_pop(n, clicks / views), corr(n, clicks / views) FROM ads;
SELECT id % 5000 AS k, first(10 div (1 - id div 5000)) FROM range(0, 10000, 1, 1) GROUP BY 1;
-- error: DIVIDE_BY_ZERO
SELECT min_by(clicks / views, views) FROM ads;
-- error: DIVIDE_BY_ZERO
SELECT first(clicks / views) FROM ads GROUP BY n;
-- error: DIVIDE_BY_ZERO
SELECT first(clicks / views, true) FROM ads;
-- error: DIVIDE_BY_ZERO
SELECT last(clicks / views) FROM ads;
