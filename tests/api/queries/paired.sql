-- Runs that cannot overlap, since no row fits two variables. CMakeLists.txt edits it.
CREATE TABLE moves (id BIGINT, amount BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);

SELECT * FROM moves MATCH_RECOGNIZE (
  PARTITION BY id ORDER BY ts
  MEASURES COUNT(L.amount) AS lows, H.amount AS high
  PATTERN (S L+ H)
  DEFINE S AS amount = 50, L AS amount < 45, H AS amount >= 100
);
