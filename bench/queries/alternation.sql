-- A block trade, any run of moves, and then a tick that leaves the price as it was.
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES BLOCK.ts AS block_time, COUNT(UP.ts) AS rises, COUNT(DOWN.ts) AS falls, FLAT.price AS settled
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (BLOCK (UP | DOWN)+ FLAT)
  DEFINE BLOCK AS volume > 2000, UP AS price > PREV(price), DOWN AS price < PREV(price),
         FLAT AS price = PREV(price))
