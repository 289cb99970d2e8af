-- Buys the dip: a symbol's price falls far enough, then turns up.

-- With no WITH clause, the table is fed by the program.
CREATE TABLE ticks (
  symbol STRING NOT NULL,
  price  DOUBLE NOT NULL,
  ts     TIMESTAMP(3) NOT NULL,
  WATERMARK FOR ts AS ts
);

-- The program defines this, and rule.h declares it.
CREATE FUNCTION least_dip(symbol STRING) RETURNS DOUBLE LANGUAGE C AS 'least_dip';

SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol
  ORDER BY ts
  MEASURES TOP.price AS high, LAST(DOWN.price) AS low, UP.price AS entry
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (TOP DOWN+ UP)
  DEFINE DOWN AS price < PREV(price),
         UP AS price > PREV(price)
)
WHERE high - low >= least_dip(symbol);
