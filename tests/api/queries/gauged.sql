-- A key's last two rows, if they are above 0, each begin an attempt that is still open.
CREATE TABLE readings (
  sensor INT NOT NULL, level INT NOT NULL, ts TIMESTAMP(6) NOT NULL,
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
);

SELECT * FROM readings MATCH_RECOGNIZE (
  PARTITION BY sensor ORDER BY ts
  MEASURES A.level AS first_level, MATCH_ROWTIME() AS emptied
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (A B C) WITHIN INTERVAL '1' MINUTE
  DEFINE A AS level > 0, B AS level > 0, C AS level = 0
);
