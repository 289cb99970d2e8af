-- Buys a dip on one-minute bars, but only while the five-minute bars trend up.
CREATE TABLE ticks (
  symbol STRING, price DOUBLE, volume BIGINT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'ticks.csv', 'format' = 'csv');

-- window_time is the last millisecond of a bar, and is event time for whatever reads the bars.
CREATE VIEW fast_bars AS
SELECT symbol, window_time AS ts,
       MIN_BY(price, ts) AS opening, MAX(price) AS high, MIN(price) AS low,
       MAX_BY(price, ts) AS closing, SUM(volume) AS volume
FROM TUMBLE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
GROUP BY symbol, window_start, window_end, window_time;

-- Slow bars are made of fast ones, so each tick is aggregated once.
CREATE VIEW slow_bars AS
SELECT symbol, window_time AS ts,
       MIN_BY(opening, ts) AS opening, MAX(high) AS high, MIN(low) AS low,
       MAX_BY(closing, ts) AS closing, SUM(volume) AS volume
FROM TUMBLE(TABLE fast_bars, DESCRIPTOR(ts), INTERVAL '5' MINUTE)
GROUP BY symbol, window_start, window_end, window_time;

-- A trend is two moves in one direction. It stands until there is another.
CREATE VIEW trends AS
SELECT * FROM slow_bars MATCH_RECOGNIZE (
  PARTITION BY symbol
  ORDER BY ts
  MEASURES AGAIN.closing > MOVE.closing AS is_up, MATCH_ROWTIME() AS ts
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (BASE MOVE AGAIN)
  DEFINE MOVE AS closing <> PREV(closing),
         AGAIN AS SIGN(closing - PREV(closing)) = SIGN(MOVE.closing - BASE.closing)
);

-- A pattern reads one table, so each fast bar first takes the trend that was known when it closed.
CREATE VIEW bars_in_trend AS
SELECT b.*, t.is_up FROM fast_bars b ASOF JOIN trends t ON b.symbol = t.symbol AND b.ts >= t.ts;

SELECT * FROM bars_in_trend MATCH_RECOGNIZE (
  PARTITION BY symbol
  ORDER BY ts
  MEASURES ENTRY.ts AS entry_time, ENTRY.closing AS entry_price, MIN(DIP.low) AS stop_price
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (DIP+ ENTRY)
  DEFINE DIP AS is_up AND closing < opening,
         ENTRY AS is_up AND closing > PREV(high)
);
