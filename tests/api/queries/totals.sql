-- Ranks, groups and sets that take changes back, over text that is stored apart.
CREATE TABLE ticks (
  symbol STRING, price BIGINT, note STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
);

CREATE VIEW recent AS
SELECT * FROM ticks QUALIFY ROW_NUMBER() OVER (PARTITION BY symbol ORDER BY ts DESC) <= 20;

CREATE VIEW firsts AS
SELECT * FROM ticks QUALIFY ROW_NUMBER() OVER (PARTITION BY price ORDER BY ts) = 1;

SELECT symbol, MAX(note) AS greatest_note, COUNT(DISTINCT note) AS notes, LISTAGG(note) AS listed,
       ARRAY_UNION(ARRAY_AGG(note), ARRAY_AGG(symbol)) AS words, COLLECT(price) AS prices
FROM (SELECT * FROM recent EXCEPT ALL SELECT * FROM firsts)
GROUP BY symbol ORDER BY greatest_note, symbol LIMIT 3;
