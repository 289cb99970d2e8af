-- A thousand attempts are open at once, each at another count.
SELECT * FROM ticks MATCH_RECOGNIZE (
  ORDER BY ts
  MEASURES FIRST(ts) AS first_time, LAST(ts) AS last_time
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A{1000})
  DEFINE A AS volume < 9990)
