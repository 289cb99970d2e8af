-- A rise, a fall and a block trade, in any order.
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES UP.ts AS rise_time, DOWN.ts AS fall_time, BLOCK.volume AS block_volume
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (PERMUTE(UP, DOWN, BLOCK))
  DEFINE UP AS price > PREV(price), DOWN AS price < PREV(price), BLOCK AS volume > 2000)
