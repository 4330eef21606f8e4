-- The queries of the hostile suite. Each follows a line "-- name: NAME". Two macros are expanded:
--
--   {1000}               becomes 1000 times the scale factor.
--   {3 of c# by ,}       becomes "c0 , c1 , c2": 3 copies of the text, with # counting from 0, joined by the
--                        separator after "by". This macro must stay on one line.

-- name: explode_timestamps
SELECT count(*), max(t) FROM (
  SELECT explode(sequence(timestamp_seconds(id * 60), timestamp_seconds(id * 60 + 864000), INTERVAL 1 MINUTE)) AS t
  FROM range(0, {500}, 1, 1))

-- name: explode_sequence
SELECT sum(x) FROM (SELECT explode(sequence(id, id + 10000)) AS x FROM range(0, {1000}, 1, 2))

-- name: text_beside_explode
SELECT sum(crc32(s) + x) FROM (
  SELECT /*+ REPARTITION(2, x) */ s, x FROM (
    SELECT s, explode(sequence(1, {100})) AS x FROM (SELECT repeat(string(id), 200000) AS s FROM range(0, 2, 1, 2))))

-- name: text_under_cube
SELECT count(*), sum(length(m)) FROM (
  SELECT max(s) AS m FROM (SELECT id, repeat(string(id % 10), 100000) AS s FROM range(0, {150}, 1, 1))
  GROUP BY CUBE(id % 3, id % 5, id % 7))

-- name: stack_of_texts
SELECT sum(crc32(s)) FROM (SELECT stack(3, text, upper(text), reverse(text)) AS s FROM documents)

-- name: repeat
SELECT sum(crc32(repeat(string(id), 50000))) FROM range(0, {1000}, 1, 16)

-- name: pad_replace_split
SELECT sum(size(split(replace(lpad(string(id), 20000, 'ab'), 'a', 'x,y'), ','))) FROM range(0, {200}, 1, 1)

-- name: encodings
SELECT sum(length(base64(b)) + length(hex(b)) + crc32(md5(b)) + crc32(sha2(b, 256)))
FROM (SELECT encode(text, 'UTF-16') AS b FROM documents)

-- name: text_search
SELECT count_if(text LIKE 'lorem%é_9%'), sum(locate('9', text)), sum(length(translate(initcap(text), 'é', 'ee')))
FROM documents

-- name: regular_expressions
SELECT sum(size(regexp_extract_all(text, '(\\w+) é', 1))), sum(length(regexp_replace(text, '\\s+', '$0$0')))
FROM documents

-- name: json_paths
SELECT sum(length(get_json_object(json, '$.items[*].s'))),
  sum(size(from_json(json, 'items ARRAY<STRUCT<n: INT>>').items))
FROM documents

-- name: json_of_arrays
SELECT sum(length(to_json(flatten(array_repeat(array(id, id + 1), 3000))))) FROM range(0, {500}, 1, 1)

-- name: casts_of_arrays
SELECT sum(length(string(cast(sequence(id, id + 5000) AS ARRAY<DECIMAL(30, 5)>)))) FROM range(0, {150}, 1, 1)

-- name: array_sets
SELECT sum(size(array_except(array_union(a, reverse(a)), slice(a, 1, 100))) + sort_array(a, false)[0])
FROM (SELECT sequence(id, id + 10000) AS a FROM range(0, {100}, 1, 2))

-- name: large_maps
SELECT sum(map_concat(m, map(-1L, 0L))[id + 5] + size(map_filter(m, (k, v) -> k % 2 = 0)))
FROM (SELECT id, map_from_arrays(sequence(id, id + 10000), sequence(0L, 10000L)) AS m FROM range(0, {80}, 1, 2))

-- name: nested_lambdas
SELECT sum(hash(transform(a, x -> size(filter(a, y -> y < x))))) FROM arrays

-- name: fold_of_long_arrays
SELECT sum(aggregate(sequence(id, id + 5000), 0L, (total, x) -> total + x)) FROM range(0, {500}, 1, 1)

-- name: constant_array_in_case
SELECT sum(element_at(if(k = 0, sequence(1, 50000), sequence(2, 50001)), int(id % 1000 + 1))) FROM facts

-- name: one_long_row_in_many
SELECT sum(crc32(repeat('ab', if(id % 50000 = 777, 5000000, 3)))) FROM range(0, {100000}, 1, 2)

-- name: large_host_results
SELECT sum(crc32(format_string('%300000d', id))) FROM range(0, {300}, 1, 1)

-- name: host_expression_ten_times
SELECT {10 of sum(length(sentences(string(v))[0][0]) + #) by ,} FROM facts WHERE id % 20 = 0

-- name: large_scalar_subquery
SELECT count_if((SELECT repeat(string(max(id) + 1), 36000000) FROM range(10)) > string(id))
FROM range(0, {100000}, 1, 2)

-- name: long_in_list
SELECT count(*) FROM facts WHERE id IN ({100000 of #7 by ,})

-- name: case_of_300_branches
SELECT sum(crc32(CASE {300 of WHEN id % 301 = # THEN concat('branch # of ', v) by } END)) FROM facts WHERE id % 4 = 0

-- name: wide_arithmetic
SELECT {40 of sum((v + #L) * 1.5 - dayofyear(date_add(DATE'2020-01-01', k + #))) by ,} FROM facts WHERE id % 10 = 0

-- name: wide_scan
SELECT sum(hash(*)) FROM wide

-- name: wide_shuffle
SELECT sum(hash(*)) FROM (SELECT /*+ REPARTITION(200, c0) */ * FROM wide)

-- name: wide_sort
SELECT sum(hash(*)) FROM (SELECT *, row_number() OVER (PARTITION BY id % 16 ORDER BY c1, id) FROM wide)

-- name: wide_distinct
SELECT count(*), max(c199) FROM (SELECT DISTINCT * FROM wide)

-- name: wide_join
SELECT /*+ MERGE(b) */ sum(hash(a.*) + 1L * hash(b.*)) FROM wide a JOIN wide b ON a.id = b.id + 1

-- name: union_of_many
SELECT sum(v) FROM ({60 of SELECT v + #L AS v FROM range(0, {5000}, 1, 1) AS r(v) by UNION ALL})

-- name: swelling_row_group
SELECT sum(crc32(s)) FROM swelling

-- name: tiny_row_groups
SELECT sum(hash(*)) FROM tiny_groups

-- name: sort_equal_texts
SELECT id, rank() OVER (ORDER BY s)
FROM (SELECT id, repeat(substr(string(id + 1000), 1, 2), {2500000}) AS s FROM range(0, 2, 1, 2))

-- name: range_bounds_of_texts
SELECT sum(crc32(s)) FROM (
  SELECT /*+ REPARTITION_BY_RANGE(200, s) */ s
  FROM (SELECT repeat('x', 400000) || hash(id) AS s FROM range(0, {20}, 1, 2)))

-- name: top_of_texts
SELECT id FROM range(0, {500}, 1, 1) ORDER BY repeat(string(hash(id)), 15000) LIMIT 3

-- name: large_group_keys
SELECT sum(crc32(s) * n)
FROM (SELECT repeat(string(id div 2 + 1000), 25000) AS s, count(*) AS n FROM range(0, {400}, 1, 1) GROUP BY 1)

-- name: max_of_texts
SELECT sum(crc32(m))
FROM (SELECT max(repeat(string(id + 1000), 125000)) AS m FROM range(0, {60}, 1, 2) GROUP BY id div 2)

-- name: collect_heavy_key
SELECT sum(size(l)), sum(size(s)), sum(p) FROM (
  SELECT collect_list(v) AS l, collect_set(v % 100000) AS s, percentile(v % 1000, 0.5) AS p
  FROM facts GROUP BY heavy % 100)

-- name: semi_join_heavy_key
SELECT count(*) FROM facts a LEFT SEMI JOIN facts b ON a.k = b.k AND a.v <> b.v

-- name: anti_join_heavy_key
SELECT /*+ BROADCAST(b) */ count(*)
FROM facts a LEFT ANTI JOIN (SELECT * FROM facts WHERE id % 10 < 2) b ON a.k = b.k AND a.id <> b.id

-- name: exists_without_keys
SELECT count(*) FROM facts a WHERE a.id < 0 OR EXISTS (SELECT 1 FROM range(50000) b WHERE a.id + b.id > 5)

-- name: outer_join_heavy_key
SELECT /*+ MERGE(b) */ count(*), sum(b.v) FROM range(0, 5) a FULL JOIN facts b ON a.id = b.heavy

-- name: broadcast_array_lookup
SELECT sum(xs[k]), sum(ascii(substr(s, k + 1, 1))) FROM facts CROSS JOIN lookup

-- name: join_of_texts
SELECT /*+ MERGE(b) */ count(*), sum(length(a.json) + length(b.text))
FROM documents a JOIN documents b ON a.text = b.text

-- name: intersect_texts
SELECT count(*) FROM (SELECT text FROM documents INTERSECT ALL SELECT text FROM documents WHERE id % 2 = 0)

-- name: window_median
SELECT sum(m) FROM (SELECT median(v) OVER () AS m FROM facts WHERE id % 4 = 0)

-- name: window_lists
SELECT sum(size(l)) FROM (SELECT collect_list(id) OVER (PARTITION BY id div 2000) AS l FROM range({5000}))

-- name: window_of_many_peers
SELECT sum(m) FROM (SELECT max(v) OVER (ORDER BY id % 5 RANGE BETWEEN 1 PRECEDING AND CURRENT ROW) AS m FROM facts)

-- name: window_of_texts
SELECT sum(length(m) + length(n)) FROM (
  SELECT max(text) OVER (ORDER BY id ROWS 5 PRECEDING) AS m, lead(text, 50) OVER (ORDER BY id) AS n FROM documents)

-- name: window_top_of_heavy_key
SELECT count(*), sum(v) FROM (SELECT v, rank() OVER (PARTITION BY heavy % 7 ORDER BY k) AS n FROM facts) WHERE n <= 2
