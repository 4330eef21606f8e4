-- The queries of the shapes suite. Each follows a line "-- name: NAME". If DuckDB needs another text, that follows a
-- line "-- duckdb". A query with a large result sums it up, so that the time is the engine's and not the client's.

-- name: median_stddev
SELECT count(*), sum(m), sum(s) FROM (SELECT median(price) AS m, stddev(price) AS s FROM sales GROUP BY store)

-- name: median_of_all
SELECT median(price) FROM sales

-- name: percentiles
SELECT status, percentile(millis, 0.5), percentile(millis, 0.99) FROM hits GROUP BY status
-- duckdb
SELECT status, quantile_cont(millis, 0.5), quantile_cont(millis, 0.99) FROM hits GROUP BY status

-- name: corr
SELECT count(*), sum(r) FROM (SELECT corr(price, cost) AS r FROM sales GROUP BY region, channel)

-- name: regression
SELECT region, regr_slope(cost, price), regr_r2(cost, price), covar_samp(cost, units) FROM sales GROUP BY region

-- name: variances
SELECT count(*), sum(a), sum(b) FROM (SELECT var_samp(price) AS a, stddev_pop(cost) AS b FROM sales GROUP BY city)

-- name: mode
SELECT sum(m) FROM (SELECT mode(greatest(units * rating, 4)) AS m FROM sales GROUP BY channel)

-- name: max_by
SELECT count(*), sum(latest) FROM (SELECT max_by(units, id) AS latest FROM sales GROUP BY account)

-- name: ordered_listagg
SELECT count(*), max(path), sum(length(path)) FROM (
  SELECT listagg(CAST(status AS STRING), '>') WITHIN GROUP (ORDER BY id) AS path FROM hits GROUP BY visitor)
-- duckdb
SELECT count(*), max(path), sum(length(path)) FROM (
  SELECT string_agg(CAST(status AS STRING), '>' ORDER BY id) AS path FROM hits GROUP BY visitor)

-- name: collect_set
SELECT sum(size(stores)) FROM (SELECT collect_set(store) AS stores FROM sales GROUP BY day)
-- duckdb
SELECT sum(len(stores)) FROM (SELECT list(DISTINCT store) AS stores FROM sales GROUP BY day)

-- name: distinct_integers
SELECT count(DISTINCT account) FROM sales

-- name: distinct_strings
SELECT count(DISTINCT customer) FROM sales

-- name: distinct_by_string
SELECT region, count(DISTINCT account) FROM sales GROUP BY region

-- name: distinct_twice
SELECT channel, count(DISTINCT store), count(DISTINCT day), sum(units) FROM sales GROUP BY channel

-- name: distinct_visitors
SELECT phrase, count(DISTINCT visitor) AS n FROM hits WHERE phrase <> '' GROUP BY phrase ORDER BY n DESC, phrase LIMIT 10

-- name: few_groups
SELECT region, sum(units), avg(price), max(fee) FROM sales GROUP BY region

-- name: string_groups
SELECT count(*), max(n), sum(p) FROM (SELECT sum(units) AS n, avg(price) AS p FROM sales GROUP BY customer)

-- name: integer_groups
SELECT count(*), max(spread) FROM (SELECT max(units) - min(rating) AS spread FROM sales GROUP BY account)

-- name: unique_groups
SELECT count(*), max(n), max(total) FROM (
  SELECT count(*) AS n, sum(fee) AS total FROM sales GROUP BY region, city, customer, channel, store)

-- name: skewed_groups
SELECT product, count(*) AS n, sum(fee) FROM sales GROUP BY product ORDER BY n DESC, product LIMIT 10

-- name: cube
SELECT count(*), sum(n) FROM (SELECT sum(units) AS n FROM sales GROUP BY CUBE (region, channel, rating))

-- name: by_month
SELECT year(day) AS y, month(day) AS m, count_if(rating > 10), sum(fee) FROM sales GROUP BY y, m

-- name: top_urls
SELECT url, count(*) AS n FROM hits GROUP BY url ORDER BY n DESC, url LIMIT 10

-- name: url_like
SELECT count(*), min(url) FROM hits WHERE url LIKE '%search%' AND url NOT LIKE '%source=mail%'

-- name: url_hosts
SELECT regexp_extract(url, '^https?://(?:www[.])?([^/]+)/', 1) AS host, avg(length(url)) AS size, count(*)
FROM hits GROUP BY host ORDER BY size DESC, host LIMIT 10

-- name: url_parts
SELECT split_part(url, '/', 4) AS area, count(*), max(replace(url, 'utm_', '')) FROM hits GROUP BY area

-- name: title_search
SELECT count(*), sum(length(title)) FROM hits WHERE lower(title) LIKE '%погода%'

-- name: title_prefixes
SELECT upper(substring(title, 1, 3)) AS prefix, count(*) FROM hits GROUP BY prefix

-- name: top_titles
SELECT title, count(*) AS n, min(url) FROM hits WHERE status = 404 GROUP BY title ORDER BY n DESC, title LIMIT 10

-- name: broadcast_integer
SELECT count(*), sum(area * units) FROM sales JOIN stores USING (store)

-- name: broadcast_string
SELECT chain, sum(fee) FROM sales JOIN stores USING (city) GROUP BY chain

-- name: large_join
SELECT tier, count(*), sum(credit), sum(fee) FROM sales JOIN accounts USING (account) GROUP BY tier

-- name: large_string_join
SELECT tier, sum(units) FROM sales LEFT JOIN accounts USING (customer) GROUP BY tier

-- name: skewed_join
SELECT tier, count(*), sum(units) FROM sales LEFT JOIN accounts ON product = accounts.account GROUP BY tier

-- name: anti_join
SELECT count(*), sum(credit) FROM accounts a
WHERE NOT EXISTS (SELECT 1 FROM sales s WHERE s.account = a.account AND rating > 12)

-- name: top_two_by_group
SELECT count(*), sum(price) FROM (
  SELECT price, row_number() OVER (PARTITION BY store ORDER BY price DESC) AS n FROM sales) WHERE n <= 2

-- name: latest_by_visitor
SELECT count(*), sum(millis) FROM (
  SELECT millis, row_number() OVER (PARTITION BY visitor ORDER BY id DESC) AS n FROM hits) WHERE n = 1

-- name: moving_average
SELECT sum(mean), max(gap) FROM (
  SELECT avg(millis) OVER (PARTITION BY visitor ORDER BY id ROWS 3 PRECEDING) AS mean,
    id - lag(id) OVER (PARTITION BY visitor ORDER BY id) AS gap FROM hits)

-- name: top_rows
SELECT id, url, title FROM hits ORDER BY millis DESC, id LIMIT 100

-- name: sort_numbers
SELECT sum(n % 1000 * units) FROM (
  SELECT units, rank() OVER (PARTITION BY channel ORDER BY price, day) AS n FROM sales)

-- name: sort_urls
SELECT sum(n % 1000 * millis) FROM (SELECT millis, rank() OVER (PARTITION BY status ORDER BY url) AS n FROM hits)

-- name: nested_field
SELECT buyer.address.city AS city, count(*) AS n FROM baskets GROUP BY 1 ORDER BY n DESC, city LIMIT 10

-- name: nested_explode
SELECT item.sku, sum(item.units) AS n FROM (SELECT explode(items) AS item FROM baskets)
GROUP BY 1 ORDER BY n DESC, sku LIMIT 10
-- duckdb
SELECT item.sku AS sku, sum(item.units) AS n FROM (SELECT unnest(items) AS item FROM baskets)
GROUP BY 1 ORDER BY n DESC, sku LIMIT 10

-- name: nested_lambda
SELECT sum(size(filter(scores, s -> s > 500))), sum(array_max(scores)) FROM baskets
-- duckdb
SELECT sum(len(list_filter(scores, lambda s: s > 500))), sum(list_max(scores)) FROM baskets

-- name: nested_map
SELECT labels['os'] AS os, labels['lang'] AS lang, count(*) FROM baskets GROUP BY 1, 2
