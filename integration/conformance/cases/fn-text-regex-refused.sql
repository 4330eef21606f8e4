-- Spark evaluates the regular expressions that the native matcher does not support, and raises their errors.
CREATE TABLE lines (s STRING, p STRING) USING parquet;
INSERT INTO lines VALUES ('abab', '(ab)+'), ('Éa', '(?iu)é'), (NULL, 'a'), ('b', NULL);
SELECT s RLIKE p, s RLIKE r'(ab)\1', regexp_extract(s, '(?:(a)+b)+', 1), regexp_replace(s, '[a-z&&[^b]]', '-'),
  regexp_replace(s, 'a', '-', 2), locate('a', s, length(p)) FROM lines;
-- error: INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX
SELECT regexp_extract(s, 'a', 1) FROM lines;
