-- The tables of the shapes suite, in DuckDB's dialect. Each statement gives the file $part of $parts.

-- name: sales
SELECT
  id,
  'region-' || draw(id, 1, 100) AS region,
  'city-' || draw(id, 2, 10000) AS city,
  'customer-' || draw(id, 3, {500000}) AS customer,
  draw(id, 4, 100) AS channel,
  draw(id, 5, 10000) AS store,
  CAST(draw(id, 6, {500000}) AS BIGINT) AS account,
  CASE WHEN draw(id, 7, 10) < 4 THEN 0 WHEN draw(id, 7, 10) > 4 THEN draw(id, 8, {100000}) END AS product,
  1 + draw(id, 9, 5) AS units,
  1 + draw(id, 10, 15) AS rating,
  draw(id, 11, 1000000000) / 1e7 AS price,
  draw(id, 11, 1000000000) / 2e7 + draw(id, 12, 1000000) / 1e5 AS cost,
  CAST(draw(id, 13, 100000) / 100 AS DECIMAL(12, 2)) AS fee,
  DATE '2022-01-01' + draw(id, 14, 1000) AS day
FROM range({2500000} * $part // $parts, {2500000} * ($part + 1) // $parts) t(id)

-- name: hits
SELECT
  id,
  CAST(draw(id, 1, {200000}) AS BIGINT) * 1000003 AS visitor,
  to_timestamp(1704067200 + id // 4) AS moment,
  'https://www.' || ['shop', 'news', 'blog', 'mail', 'maps'][1 + draw(id, 2, 5)] || draw(id, 3, 400) || '.example/'
    || ['catalog/garden/tools', 'search', 'articles/2024/world', 'account/orders'][1 + draw(id, 4, 4)]
    || '/' || draw(id, 5, 1 + draw(id, 6, 300)) || '?utm_source=' || ['mail', 'feed', 'partner'][1 + draw(id, 7, 3)]
    || '&utm_campaign=winter-clearance-' || draw(id, 3, 400) % 20 AS url,
  ['Погода на неделю', 'Größe wählen', '東京の天気予報', 'Café près de la gare', 'Order status'][1 + draw(id, 8, 5)]
    || ' – ' || ['страница ', 'Seite ', 'page '][1 + draw(id, 9, 3)] || draw(id, 10, 50000) AS title,
  CASE WHEN draw(id, 11, 5) = 0 THEN 'купить ' || draw(id, 12, {100000}) || ' online' ELSE '' END AS phrase,
  CAST([200, 200, 200, 200, 304, 404, 500][1 + draw(id, 13, 7)] AS SMALLINT) AS status,
  draw(id, 14, 1 + draw(id, 15, 5000)) AS millis
FROM range({1000000} * $part // $parts, {1000000} * ($part + 1) // $parts) t(id)

-- name: stores
SELECT CAST(id AS INT) AS store, 'chain-' || draw(id, 1, 50) AS chain, 'city-' || id AS city, draw(id, 2, 900) AS area
FROM range(10000 * $part // $parts, 10000 * ($part + 1) // $parts) t(id)

-- name: accounts
SELECT id AS account, 'customer-' || id AS customer, draw(id, 1, 5) AS tier, draw(id, 2, 100000) AS credit
FROM range({500000} * $part // $parts, {500000} * ($part + 1) // $parts) t(id)

-- name: baskets
SELECT
  id,
  struct_pack(id := draw(id, 1, {100000}), address := struct_pack(city := 'city-' || draw(id, 2, 10000))) AS buyer,
  [struct_pack(sku := 'sku-' || draw(id, 10 + n, 20000), units := 1 + draw(id, 20 + n, 5))
    FOR n IN range(1 + draw(id, 3, 6))] AS items,
  [draw(id, 30 + n, 1000) FOR n IN range(draw(id, 4, 10))] AS scores,
  MAP(['os', 'lang'], [['ios', 'android', 'linux'][1 + draw(id, 5, 3)], 'lang-' || draw(id, 6, 40)]) AS labels
FROM range({500000} * $part // $parts, {500000} * ($part + 1) // $parts) t(id)
