-- collect_list keeps input order, and collect_set drops repeats; both skip nulls.
CREATE TABLE events (g INT, n INT, s STRING, d DECIMAL(25, 1), x DOUBLE) USING parquet;
INSERT INTO events SELECT id % 4, nullif(id * 7 % 9, 2), concat('an event of kind ', id % 5),
  id % 3 * 1234567890123456789012.5, id % 6 / 2 FROM range(0, 200, 1, 1);
INSERT INTO events VALUES (9, NULL, NULL, NULL, NULL);
-- native
SELECT g, collect_list(n), collect_list(s), collect_list(d) FROM events GROUP BY g;
-- native
SELECT g, collect_set(n), collect_set(s) FROM events GROUP BY g;
SELECT g, sort_array(collect_set(d)), sort_array(collect_set(x)), sort_array(collect_set(CAST(s AS BINARY))) FROM events
  GROUP BY g;
SELECT g, collect_list(struct(n, s, d, array(x), map(1, s))), max(struct(n, s)), min(array(s, s)) FROM events
  GROUP BY g;
-- native
SELECT collect_list(n), collect_set(s) FROM events WHERE g > 9;
SELECT g, count(DISTINCT s), sort_array(collect_list(n)) FROM events GROUP BY g;
