-- first and last see rows in the order that a sort below gave them.
-- all native
CREATE TABLE sales (shop INT, item STRING, qty INT, price DECIMAL(7, 2), total DECIMAL(30, 4),
  weight DOUBLE) USING parquet;
INSERT INTO sales SELECT nullif(id % 7, 6), concat('item ', id % 13), nullif(id % 10, 3), id / 8, id * 1234567.891,
  id / 3 FROM range(0, 9000, 1, 3);
SELECT shop, first(item), last(qty), first(qty, true), last(qty) IGNORE NULLS
  FROM (SELECT * FROM sales DISTRIBUTE BY shop SORT BY shop, total DESC) GROUP BY shop;
-- There are no null sort keys here, because Spark's radix sort reorders other rows when it moves nulls to the front.
SELECT shop, first(item), last(total) FROM (SELECT * FROM sales WHERE shop >= 0 ORDER BY total DESC LIMIT 500)
  GROUP BY shop;
