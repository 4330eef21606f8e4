-- Sorts, top-k and limits, at the top of a query and inside it, over several partitions.
-- all native
CREATE TABLE sales (shop INT, item STRING, qty INT, price DECIMAL(7, 2), total DECIMAL(30, 4),
  weight DOUBLE) USING parquet;
INSERT INTO sales SELECT nullif(id % 7, 6), concat('item ', id % 13), nullif(id % 10, 3), id / 8, id * 1234567.891,
  id / 3 FROM range(0, 9000, 1, 3);
-- ordered
SELECT * FROM sales ORDER BY shop DESC NULLS FIRST, item, total;
-- ordered
SELECT item FROM sales WHERE qty = 1 ORDER BY -total;
-- ordered
SELECT qty + 1, item FROM sales ORDER BY qty NULLS LAST, total DESC LIMIT 25 OFFSET 5;
-- ordered
SELECT shop, count(*) AS n FROM sales GROUP BY shop ORDER BY n, shop LIMIT 3;
-- ordered
SELECT total FROM sales ORDER BY total OFFSET 8990;
SELECT sum(total) FROM (SELECT total FROM sales ORDER BY total DESC LIMIT 10);
SELECT count(*) FROM (SELECT * FROM sales LIMIT 4000 OFFSET 17);
SELECT shop FROM sales WHERE shop = 2 LIMIT 1000 OFFSET 10;
SELECT shop FROM sales WHERE shop = 2 OFFSET 1200;
SELECT * FROM sales WHERE qty > 100 ORDER BY qty LIMIT 5;
