-- The engine stores a VARIANT as a struct. What it has not been taught about the type must not treat it as one.
CREATE TABLE docs USING parquet AS SELECT * FROM VALUES (1, '{"a": [1, 2.50]}'), (2, '"x"'), (3, NULL) v(k, json);
-- since: 4.0
CREATE TABLE t USING parquet AS SELECT k, json, parse_json(json) AS v FROM docs;
-- since: 4.0
CREATE TABLE lines USING json AS SELECT k, parse_json(json) AS v FROM docs;

SELECT to_json(struct(k, v)), to_json(array(v)), CAST(struct(k, v) AS STRING), CAST(array(v) AS ARRAY<STRING>) FROM t;
SELECT CAST(array(k) AS ARRAY<VARIANT>), to_variant_object(struct(k, v)), schema_of_variant(v) FROM t;
SELECT from_json(json, 'variant'), from_json(json, 'a variant'), from_csv(CAST(k AS STRING), 'a variant') FROM t;
SELECT variant_get(v, concat('$.a[', k, ']'), 'string') FROM t;
SELECT schema_of_variant_agg(v), first(v), size(collect_set(v)) FROM t;
SELECT k, v FROM lines;
