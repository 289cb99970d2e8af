-- There are exponentially many ways to fail.
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES FIRST(ts) AS first_time, LAST(ts) AS last_time
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN ((A+)+ B)
  DEFINE A AS volume > 0, B AS volume < 0)
