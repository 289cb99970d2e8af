-- Finds each V shape in ticks.csv: a symbol's price falls, then rises.
CREATE TABLE ticks (
  symbol STRING, price DOUBLE, volume BIGINT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'ticks.csv', 'format' = 'csv');

SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol
  ORDER BY ts
  MEASURES TOP.ts AS start_time, LAST(UP.ts) AS end_time,
           TOP.price AS start_price, LAST(DOWN.price) AS bottom_price, LAST(UP.price) AS end_price
  AFTER MATCH SKIP TO LAST UP
  PATTERN (TOP DOWN+ UP+)
  DEFINE DOWN AS price < PREV(price),
         UP AS price > PREV(price)
);
