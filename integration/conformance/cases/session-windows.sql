-- session_window with fixed and computed gaps: touching, nested and equal windows, null keys and times, and DISTINCT.
CREATE TABLE clicks USING parquet AS SELECT id, nullif(int(id % 7), 3) AS k, concat('page ', id % 4) AS page,
  if(id % 41 = 0, NULL, timestamp_seconds(1700000000 + pmod(hash(id), 30000))) AS time FROM range(0, 12000, 1, 2);
-- Spark adds a computed gap to the time, inside the native operator.
SELECT k, session_window, count(*) FROM clicks
GROUP BY k, session_window(time,
  CASE WHEN id % 50 = 0 THEN '10 minutes' WHEN id % 9 = 0 THEN '-1 second' ELSE '5 seconds' END);
-- all native
SELECT k, session_window, count(*), sum(id), max(page) FROM clicks GROUP BY k, session_window(time, '20 seconds');
SELECT session_window.start, session_window.end, page, k, avg(id) FROM clicks
GROUP BY session_window(time, '1 minute'), page, k;
SELECT k, session_window, count(DISTINCT page), sum(id) FROM clicks GROUP BY k, session_window(time, '30 seconds');
SELECT session_window, sort_array(collect_list(id)) FROM clicks GROUP BY session_window(time, '2 seconds');
SELECT k, session_window FROM clicks GROUP BY k, session_window(cast(time AS timestamp_ntz), '15 seconds');
SELECT k, session_window, count(*) FROM clicks WHERE id % 2 = 2 GROUP BY k, session_window(time, '20 seconds');
