-- VARIANT: parse_json, variant_get, the colon syntax, casts, to_json and variant_explode, on computed values and on
-- values that Spark has stored in Parquet, where it shreds them and pushes paths into the scan.
CREATE TABLE docs USING parquet AS SELECT /*+ COALESCE(1) */ * FROM VALUES
  (1, '{"id": 1, "name": "a", "price": 1.50, "tags": ["x", "y"], "user": {"age": 30, "on": "2024-02-29"}}'),
  (2, '{"name": "b\\n\\u00e9\\ud83d\\ude00", "id": 300, "price": 2, "tags": [], "user": {"age": "41", "x": null}}'),
  (3, '{"id": 70000, "price": 1e3, "tags": ["z", 1, [2], {"k": true}], "user": null, "extra": {"B": 1, "b": 2}}'),
  (4, '{"id": 9223372036854775808, "name": null, "price": -0.000000010, "user": {"on": "2024-01-01 10:00:00+02:00"}}'),
  (5, ' [1, 2.0, "3", null, true] '), (6, '"text"'), (7, '-0'), (8, 'null'), (9, '{}'), (10, NULL) v(k, json);
CREATE TABLE odd USING parquet AS SELECT * FROM VALUES
  ('{"a": 1, "a": 2}'), ('{"a": 1} x'), ('{''a'': 1}'), (''), ('[1,]'), ('01'), ('1e999'), ('"\\ud83d"'), ('NaN'),
  ('{"a": 1}') v(json);
-- since: 4.0
CREATE TABLE t USING parquet AS SELECT k, parse_json(json) AS v, named_struct('v', parse_json(json), 'k', k) AS s,
  array(parse_json(json), NULL) AS a, map('m', parse_json(json)) AS m FROM docs;
-- since: 4.0
CREATE TEMPORARY VIEW p AS SELECT /*+ REPARTITION(2) */ k, parse_json(json) AS v FROM docs;

-- all native
SELECT k, v, to_json(v), is_variant_null(v), v IS NULL FROM p;
SELECT k, v, s, a, m, is_variant_null(v) FROM t;
SELECT try_parse_json(json) FROM odd;
-- error: MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION
SELECT parse_json(json) FROM odd;
SELECT parse_json(json) FROM odd WHERE length(json) = 8 AND json LIKE '{"%';

SELECT k, variant_get(v, '$.name', 'string'), variant_get(v, '$.price', 'double'), variant_get(v, '$.tags[1]'),
  variant_get(v, '$["user"].age', 'int'), try_variant_get(v, '$.id', 'smallint'), variant_get(v, '$[1]', 'string'),
  variant_get(v, '$.user.on', 'timestamp'), variant_get(v, '$.extra.B', 'long') FROM p;
SELECT k, variant_get(v, '$.name', 'string'), variant_get(v, '$.price', 'double'), variant_get(v, '$.tags[1]'),
  variant_get(v, '$["user"].age', 'int'), try_variant_get(v, '$.id', 'smallint'), variant_get(v, '$[1]', 'string'),
  variant_get(v, '$.user.on', 'timestamp'), variant_get(v, '$.extra.B', 'long') FROM t;
SELECT variant_get(s.v, '$.user.age', 'int'), s.k, variant_get(a[0], '$.name', 'string'),
  variant_get(m['m'], '$.price', 'decimal(10,1)') FROM t;
SELECT v:name::string, v:user.age::int, v:tags[0], v:['price'] FROM t WHERE v:user.age::int > 35 OR v:tags IS NULL;
SELECT v:user.age::int > 35, count(*), sum(v:price::decimal(10,2)) FROM t WHERE v IS NOT NULL GROUP BY 1;
SELECT count(*) FROM t WHERE v IS NULL;
-- error: INVALID_VARIANT_CAST
SELECT variant_get(v, '$.id', 'smallint') FROM p;
-- error: FAILED_READ_FILE.NO_HINT
SELECT variant_get(v, '$.name', 'int') FROM t;
SELECT variant_get(v, '$.id', 'smallint') FROM p WHERE k < 3;

-- Casts from and to VARIANT.
SELECT k, CAST(v AS STRING), try_cast(v AS INT), try_cast(v AS BOOLEAN), try_cast(v AS ARRAY<DOUBLE>),
  try_cast(v AS MAP<STRING, VARIANT>), try_cast(v AS STRUCT<id: INT, user: STRUCT<age: INT, on: DATE>>) FROM p;
SELECT k, CAST(v AS STRING), try_cast(v AS INT), try_cast(v AS BOOLEAN), try_cast(v AS ARRAY<DOUBLE>),
  map_keys(try_cast(v AS MAP<STRING, STRING>)), try_cast(v AS STRUCT<id: INT, tags: ARRAY<VARIANT>>) FROM t;
SELECT CAST(k AS VARIANT), CAST(json AS VARIANT), CAST(k / 4 AS VARIANT), CAST(k * 0.50 AS VARIANT),
  CAST(k > 2 AS VARIANT), CAST(array(array(k, NULL), NULL) AS VARIANT), CAST(CAST(k AS FLOAT) AS VARIANT),
  CAST(date_add(DATE'2024-01-01', k) AS VARIANT), CAST(timestamp_seconds(k) AS VARIANT),
  CAST(CAST(json AS BINARY) AS VARIANT), CAST(array(try_parse_json(json)) AS VARIANT) FROM docs;
SELECT to_json(CAST(timestamp_seconds(k) AS VARIANT)), CAST(CAST(timestamp_seconds(k) AS VARIANT) AS DATE),
  CAST(CAST(k * 1.0000001 AS VARIANT) AS TIMESTAMP), try_cast(CAST(date_add(DATE'2024-01-01', k) AS VARIANT) AS INT)
FROM docs;
SET spark.sql.ansi.enabled = false;
-- error: INVALID_VARIANT_CAST
SELECT CAST(v AS INT) FROM p;
SET spark.sql.ansi.enabled = true;

SELECT k, e.* FROM t, LATERAL variant_explode(v) e;
SELECT k, e.* FROM p, LATERAL variant_explode_outer(variant_get(v, '$.tags')) e;

-- VARIANT columns pass through the other operators.
-- ordered
SELECT k, v, lag(v) OVER (ORDER BY k), coalesce(variant_get(v, '$.user'), parse_json('{"none": 0}')) FROM t ORDER BY k;
SELECT /*+ BROADCAST(b) */ a.v, b.s FROM t a LEFT JOIN t b ON a.k = b.k + 1;
SELECT /*+ MERGE(b) */ a.v, b.a FROM t a FULL JOIN t b ON a.k = b.k + 1;
SELECT k % 3, collect_list(v), max_by(v, k), count(v) FROM t GROUP BY 1;
SELECT IF(k > 3, v, NULL) FROM t UNION ALL SELECT explode(a) FROM t;
SET spark.sql.variant.pushVariantIntoScan = false;
SELECT k, v, s, variant_get(v, '$.price', 'string') FROM t;
SELECT k, v IS NULL, variant_get(s.v, '$.tags[1]', 'string'), variant_get(v, '$.other') FROM t;
SELECT count(s.v), count(*) FROM t WHERE v IS NOT NULL;
