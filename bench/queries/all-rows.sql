-- Each tick of each V shape, with its part in it.
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES MATCH_NUMBER() AS shape, CLASSIFIER() AS part, SUM(volume) AS traded
  ALL ROWS PER MATCH
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (TOP DOWN+ UP+)
  DEFINE DOWN AS price < PREV(price), UP AS price > PREV(price))
