-- Which row begins the count is known only twelve rows later.
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES FIRST(ts) AS first_time, LAST(ts) AS last_time
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN ((A | C)* A{12} B)
  DEFINE A AS volume < 480, C AS volume >= 100, B AS volume > 9000)
