-- The value of a scalar subquery can be used in a native filter, projection or aggregate.
-- all native
CREATE TABLE sales (shop INT, item STRING, qty INT, price DECIMAL(7, 2), total DECIMAL(30, 4),
  weight DOUBLE) USING parquet;
INSERT INTO sales SELECT nullif(id % 7, 6), concat('item ', id % 13), nullif(id % 10, 3), id / 8, id * 1234567.891,
  id / 3 FROM range(0, 9000, 1, 3);
SELECT count(*) FROM sales WHERE total > (SELECT avg(total) FROM sales);
SELECT shop, (SELECT max(item) FROM sales), sum(qty + (SELECT min(shop) FROM sales)) FROM sales GROUP BY shop;
SELECT count(*) FROM sales WHERE qty <=> (SELECT qty FROM sales WHERE price < 0);
SELECT count(*) FROM sales a WHERE price > (SELECT avg(price) FROM sales b WHERE a.item = b.item);
