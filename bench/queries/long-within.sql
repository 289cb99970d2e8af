-- A thousand starts a second stay open for six hours, or until one tick ends them all.
SELECT * FROM ticks MATCH_RECOGNIZE (
  ORDER BY ts
  MEASURES FIRST(ts) AS first_time, LAST(ts) AS last_time
  PATTERN (A X*? B) WITHIN INTERVAL '6' HOUR
  DEFINE A AS volume > 0, B AS volume = 9999)
