-- Patterns whose keys are saved in each way: as readings, as rows, and with rows that wait for NEXT.
CREATE TABLE ticks (
  symbol STRING, price BIGINT, note STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '0.050' SECOND
);
CREATE TABLE dips (symbol STRING, top BIGINT, noted STRING, notes BIGINT, prices ARRAY<BIGINT>);
CREATE TABLE rises (symbol STRING, low BIGINT, total BIGINT);
CREATE TABLE waits (symbol STRING, noted STRING, high BIGINT);
CREATE TABLE peaks (symbol STRING, price BIGINT, number BIGINT, part STRING);

EXECUTE STATEMENT SET BEGIN
INSERT INTO dips SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES S.price AS top, FIRST(D.note) AS noted, COUNT(DISTINCT D.note) AS notes,
           ARRAY_AGG(D.price) AS prices
  AFTER MATCH SKIP TO LAST U
  PATTERN (S D+ U)
  DEFINE D AS D.price < COALESCE(LAST(D.price, 1), S.price), U AS price > NEXT(price));

INSERT INTO rises SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.price AS low, SUM(B.price) AS total
  PATTERN (A B+) WITHIN INTERVAL '0.300' SECOND
  DEFINE B AS price > A.price);

INSERT INTO waits SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES L.note AS noted, H.price AS high
  ONE ROW PER MATCH SHOW TIMEOUT MATCHES
  PATTERN (L X*? H) WITHIN INTERVAL '0.200' SECOND
  DEFINE L AS price < PREV(price, 2), H AS price > 90);

INSERT INTO peaks SELECT symbol, price, number, part FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES MATCH_NUMBER() AS number, CLASSIFIER() AS part
  ALL ROWS PER MATCH WITH UNMATCHED ROWS
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN ((U | F)+ D)
  DEFINE U AS price > PREV(price), F AS price > 50, D AS price < 30);
END;
