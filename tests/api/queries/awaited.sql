-- A low amount, and the first high one after it, or else a timeout. CMakeLists.txt edits it.
CREATE TABLE moves (id BIGINT, amount BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);

SELECT * FROM moves MATCH_RECOGNIZE (
  PARTITION BY id ORDER BY ts
  MEASURES COUNT(X.amount) AS others, H.amount AS high
  ONE ROW PER MATCH SHOW TIMEOUT MATCHES
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (L X*? H) WITHIN INTERVAL '10' SECOND
  DEFINE L AS amount = 50, H AS amount >= 100
);
