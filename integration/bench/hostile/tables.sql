-- The tables of the hostile suite, in the format of queries.sql. A line "-- option KEY VALUE" sets an option of
-- the Parquet writer for its table.

-- name: wide
SELECT id, {200 of concat('v', pmod(hash(id, #), 100000)) AS c# by ,} FROM range(0, {16000}, 1, 16)

-- name: swelling
-- One row group, whose last rows are far longer than the rest.
SELECT id, if(id < {100000}, string(id), repeat(string(id % 10), 500000) || id) AS s FROM range(0, {100020}, 1, 1)

-- name: tiny_groups
-- option parquet.block.row.count.limit 10
SELECT id, {30 of concat('text ', id + #) AS c# by ,} FROM range(0, {5000}, 1, 1)

-- name: arrays
SELECT id, transform(sequence(1, 1000), i -> hash(id, i)) AS a FROM range(0, {10}, 1, 1)

-- name: lookup
SELECT sequence(1, 50000) AS xs, repeat('ab', 500000) AS s

-- name: facts
SELECT id, int(id % 2) AS k, hash(id) AS v, if(id % 10 = 0, id, 0) AS heavy FROM range(0, {200000}, 1, 16)

-- name: documents
-- Small row groups keep the batches of Spark's reader within its heap.
-- option parquet.block.row.count.limit 5
SELECT id,
  concat('{"id":', id, ',"items":[', repeat('{"n":1,"s":"some text"},', 8000), '{"n":2}]}') AS json,
  concat(repeat('lorem ipsum é ', 15000), id) AS text
FROM range(0, {20}, 1, 4)
