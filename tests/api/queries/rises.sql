-- With no watermark delay. A rise is decided by the row that ends it, or by time.
CREATE TABLE ticks (price BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);

SELECT 1000 / top AS share FROM ticks MATCH_RECOGNIZE (
  ORDER BY ts
  MEASURES LAST(U.price) AS top
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (S U+) WITHIN INTERVAL '1' SECOND
  DEFINE U AS price > PREV(price)
);
