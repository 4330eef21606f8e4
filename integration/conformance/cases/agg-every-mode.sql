-- Aggregates in partial, merging and final mode, with and without keys, filters and DISTINCT.
-- all native
CREATE TABLE sales (shop INT, item STRING, qty INT, price DECIMAL(7, 2), total DECIMAL(30, 4),
  weight DOUBLE) USING parquet;
INSERT INTO sales SELECT nullif(id % 7, 6), concat('item ', id % 13), nullif(id % 10, 3), id / 8, id * 1234567.891,
  id / 3 FROM range(0, 9000, 1, 3);
SELECT count(*), count(qty), sum(qty), avg(qty), min(item), max(price), sum(weight) FROM sales;
SELECT shop, sum(price), avg(price), sum(total), avg(total), min(item), max(total) FROM sales GROUP BY shop;
SELECT shop % 2, item, sum(qty) * 2 + count(*), avg(weight) FROM sales GROUP BY shop % 2, item HAVING count(*) > 200;
SELECT shop, count(DISTINCT item), sum(total), avg(qty), count(*) FROM sales GROUP BY shop;
SELECT sum(DISTINCT qty), avg(DISTINCT qty), max(item) FROM sales;
SELECT item, sum(qty) FILTER (WHERE shop > 2), count(*) FILTER (WHERE qty IS NULL), try_sum(qty), try_avg(price)
  FROM sales GROUP BY item;
SELECT DISTINCT shop, qty FROM sales;
SELECT count(*), sum(total), avg(price), min(item) FROM sales WHERE qty > 100;
SELECT count(*) FROM sales;
