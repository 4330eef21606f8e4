-- LIKE counts characters, matches across lines, honours its escape, and takes its pattern from a column too.
CREATE TABLE t (id INT, s STRING, p STRING) USING parquet;
INSERT INTO t VALUES (1, 'the special deposits and requests sleep', '%special%requests%'),
  (2, 'requests are special', '%special%requests%'),
  (3, 'a\nb', 'a_b'), (4, 'é€😀', '___'), (5, '100%', '100\\%'), (6, '', '%'), (7, NULL, 'x'), (8, 'aba', NULL),
  (9, 'x', 'x\\');
-- native
SELECT id, s LIKE '%special%requests%', s LIKE 'ab%ba', s LIKE 'a%b%a', s LIKE '_€_', s LIKE '%0#%' ESCAPE '#',
  s LIKE '%_' FROM t;
-- native
SELECT id, s LIKE p FROM t WHERE id < 9;
-- native
SELECT id, startswith(s, p), endswith(s, 'p'), contains(s, 'and req'), length(s), concat(s, '|', p),
  substring(s, id - 5, id), s < p FROM t;
-- error: INVALID_FORMAT.ESC_AT_THE_END
SELECT s LIKE p FROM t;
