-- As runs.sql, but an attempt holds text.
CREATE TABLE ticks (
  symbol STRING, price BIGINT, note STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
);

SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES FIRST(L.ts) AS began, H.price AS price, FIRST(L.note) AS note
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (L+ H) WITHIN INTERVAL '0.200' SECOND
  DEFINE L AS price < 70, H AS price >= 70
);
