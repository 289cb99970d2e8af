-- Sums of DOUBLE whose last bits depend on how each way of keeping a frame adds them.
CREATE TABLE ticks (
  symbol STRING, price BIGINT, note STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
);

SELECT SUM(x) OVER w AS running, SUM(x) OVER (w ROWS 3 PRECEDING) AS recounted,
       SUM(x) OVER recent AS stacked, VAR_POP(x) OVER (w ROWS 9 PRECEDING) AS spread,
       SUM(DISTINCT x) OVER recent AS segments, SUM(DISTINCT x) OVER (w ROWS 6 PRECEDING) AS few,
       SUM(x) OVER (w ROWS BETWEEN 8 PRECEDING AND 2 PRECEDING) AS behind,
       ARRAY_AGG(ARRAY[note]) OVER (w ROWS 1 PRECEDING) AS notes, RANK() OVER w AS place
FROM (SELECT *, EXP(price / 7e0) AS x FROM ticks)
WINDOW w AS (PARTITION BY symbol ORDER BY ts),
       recent AS (w RANGE INTERVAL '0.300' SECOND PRECEDING);
