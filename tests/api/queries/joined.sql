-- Each kind of state that joins have. No two ticks share a time, so each has one result of each join.
CREATE TABLE ticks (
  symbol STRING, price BIGINT, note STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '0.5' SECOND
);
CREATE TABLE pairs (ts TIMESTAMP(3), other TIMESTAMP(3), note STRING);

EXECUTE STATEMENT SET BEGIN
  INSERT INTO pairs SELECT a.ts, b.ts, a.note || b.note FROM ticks a LEFT JOIN ticks b
  ON b.ts BETWEEN a.ts - INTERVAL '0.1' SECOND AND a.ts
  AND CAST(a.ts AS STRING) <= CAST(b.ts AS STRING);

  INSERT INTO pairs SELECT a.ts, b.ts, a.note || b.note FROM ticks a ASOF JOIN ticks b
  ON a.symbol = b.symbol AND a.ts >= b.ts;

  INSERT INTO pairs SELECT a.ts, b.ts, a.note || b.note FROM ticks a JOIN ticks b
  ON a.symbol = b.symbol AND CAST(a.ts AS STRING) = CAST(b.ts AS STRING);
END;
