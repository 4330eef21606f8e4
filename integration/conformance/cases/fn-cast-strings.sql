-- A cast from a string follows Spark's syntax for each target type, in ANSI, legacy and TRY mode.
-- all native
SET spark.sql.session.timeZone=America/New_York;
CREATE TABLE texts (id INT, s STRING) USING parquet;
INSERT INTO texts VALUES (1, '0'), (2, '-0'), (3, '+7'), (4, ' 12\t'), (5, '127'), (6, '128'), (7, '-128'), (8, '-129'),
  (9, '32768'), (10, '2147483647'),
  (11, '-2147483649'), (12, '9223372036854775807'), (13, '9223372036854775808'), (14, '-9223372036854775808'),
  (15, '92233720368547758070'),
  (16, '00000000000000000000012'), (17, '.'), (18, '-.'), (19, '1.'), (20, '.5'), (21, '-1.9'), (22, '1.2.3'),
  (23, '1 2'), (24, '+'), (25, ''), (26, '--1'),
  (27, '1e2'), (28, '1E-2'), (29, '1e'), (30, '1e+'), (31, '1e400'), (32, '1e-400'), (33, '0e40'), (34, '0.000'),
  (35, '1e37'), (36, '1e38'), (37, '1e99999'),
  (38, '99.995'), (39, '-99.994'), (40, '0.005'), (41, '0.0049'), (42, '12345678901234567890.123456789012345678905'),
  (43, '1.5d'), (44, '1.5F'), (45, '1f.'),
  (46, '1_0'), (47, '0x1.8p1'), (48, '0x1f'), (49, 'NaN'), (50, '-NaN'), (51, 'nan'), (52, '-nan'), (53, '+Inf'),
  (54, '-INFINITY'), (55, 'Infinityd'),
  (56, 'infinit'), (57, '1\u007F'), (58, '\u0661\u0662'), (59, 'TRUE'), (60, ' f '), (61, 'Yes'), (62, 'no'),
  (63, 'tr'), (64, '3.4028236e38'),
  (65, '1.00000017881393421514957253748434595763683319091796875001'), (66, '2024'), (67, '2024-2'), (68, '2024-02-29'),
  (69, '2023-02-29'),
  (70, '2024-03-10 02:30:00'), (71, '2024-11-03T01:30:00.5'), (72, '2024-11-03 1'), (73, '2024-11-03 1:2'),
  (74, '2024-11-03 1:2Z'),
  (75, '2024-11-03 1:2:3 UTC'), (76, '2024-11-03 1:2:3.4-8'), (77, '2024-11-03 01:02:03+0530'),
  (78, '2024-11-03 01:02:03GMT+1:30'),
  (79, '2024-11-03 01:02:03+18:01'), (80, '2024-11-03 01:02:03 PST'), (81, '2024-11-03 01:02:03 x'),
  (82, '2024-11-03 01:02:003'), (83, '2024-11-03 01:02:60'),
  (84, '2024-11-03  01:02:03'), (85, '2024-11-03 01:02:03.1.2'), (86, '-0044-03-15 12:00:00'),
  (87, '+294247-01-10 04:00:54.775807Z'),
  (88, '294247-01-10 04:00:54.775808Z'), (89, '-290308-12-21 19:59:05.224192Z'), (90, '1883-11-18 12:01:00'),
  (91, 'TBD'), (92, '1-11'), (93, '-1-12'),
  (94, '3 04:05:06.5'), (95, '3 24:00:00'), (96, '10:30'), (97, 'INTERVAL \'-2-3\' YEAR TO MONTH'),
  (98, 'INTERVAL \'1 02:03:04.000005\' DAY TO SECOND'),
  (99, NULL);
SELECT id, try_cast(s AS BOOLEAN), try_cast(s AS TINYINT), try_cast(s AS SMALLINT), try_cast(s AS INT),
  try_cast(s AS BIGINT), try_cast(s AS FLOAT),
  try_cast(s AS DOUBLE), try_cast(s AS DECIMAL(4,2)), try_cast(s AS DECIMAL(18,0)), try_cast(s AS DECIMAL(38,0)),
  try_cast(s AS DECIMAL(38,18)),
  try_cast(s AS BINARY), unix_date(try_cast(s AS DATE)), unix_micros(try_cast(s AS TIMESTAMP)),
  CAST(try_cast(s AS TIMESTAMP_NTZ) AS STRING),
  try_cast(s AS INTERVAL YEAR TO MONTH), try_cast(s AS INTERVAL YEAR), try_cast(s AS INTERVAL MONTH),
  try_cast(s AS INTERVAL DAY TO SECOND),
  try_cast(s AS INTERVAL DAY), try_cast(s AS INTERVAL HOUR), try_cast(s AS INTERVAL SECOND),
  try_cast(s AS INTERVAL HOUR TO MINUTE),
  try_cast(s AS INTERVAL MINUTE TO SECOND) FROM texts WHERE s IS NULL OR s NOT LIKE '__:__';
SELECT id, CAST(s AS INTERVAL HOUR TO MINUTE), CAST(s AS INTERVAL MINUTE TO SECOND) FROM texts WHERE s = '10:30';
-- error: CAST_INVALID_INPUT
SELECT CAST(s AS INT) FROM texts WHERE s = '-1.9';
-- error: NUMERIC_OUT_OF_SUPPORTED_RANGE
SELECT CAST(s AS DECIMAL(38,0)) FROM texts WHERE s LIKE '0e4%';
SET spark.sql.ansi.enabled=false;
SELECT id, CAST(s AS BOOLEAN), CAST(s AS TINYINT), CAST(s AS SMALLINT), CAST(s AS INT), CAST(s AS BIGINT),
  CAST(s AS FLOAT), CAST(s AS DOUBLE),
  CAST(s AS DECIMAL(4,2)), CAST(s AS DECIMAL(18,0)), CAST(s AS DECIMAL(38,0)), CAST(s AS DECIMAL(38,18)),
  CAST(s AS BINARY), unix_date(CAST(s AS DATE)),
  unix_micros(CAST(s AS TIMESTAMP)), CAST(CAST(s AS TIMESTAMP_NTZ) AS STRING) FROM texts
  WHERE s IS NULL OR s NOT LIKE '__:__';
