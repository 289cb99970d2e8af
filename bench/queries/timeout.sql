-- Each block trade, and the next if that comes within ten seconds.
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES BLOCK.ts AS block_time, AGAIN.ts AS next_time
  ONE ROW PER MATCH SHOW TIMEOUT MATCHES
  PATTERN (BLOCK OTHER*? AGAIN) WITHIN INTERVAL '10' SECOND
  DEFINE BLOCK AS volume > 5000, AGAIN AS volume > 5000)
