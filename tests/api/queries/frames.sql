-- Each way of keeping a frame, over text that is stored apart.
CREATE TABLE ticks (
  symbol STRING, price BIGINT, note STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
);

SELECT MAX(note) OVER recent AS greatest_note, COUNT(DISTINCT note) OVER recent AS notes,
       LISTAGG(note) OVER recent AS listed, SUM(DISTINCT price) OVER w AS prices,
       LAG(note, 20) OVER w AS earlier
FROM ticks
WINDOW w AS (PARTITION BY symbol ORDER BY ts),
       recent AS (w RANGE INTERVAL '0.200' SECOND PRECEDING);
