-- State that grows with the input: keys with text that is stored apart, keys with timers, and a sort.
CREATE TABLE ticks (
  symbol STRING, price BIGINT, note STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
);
CREATE TABLE history (symbol STRING, price BIGINT, note STRING, ts TIMESTAMP(3))
WITH ('connector' = 'filesystem', 'path' = 'history', 'format' = 'csv');
CREATE TABLE results (n BIGINT, note STRING);

EXECUTE STATEMENT SET BEGIN
  INSERT INTO results SELECT ROW_NUMBER() OVER w, LAG(note) OVER w
  FROM ticks WINDOW w AS (PARTITION BY symbol ORDER BY ts);

  INSERT INTO results SELECT COUNT(*), MAX(note)
  FROM SESSION(TABLE ticks PARTITION BY symbol, DESCRIPTOR(ts), INTERVAL '40' SECOND)
  GROUP BY symbol, window_start, window_end;

  INSERT INTO results SELECT price, note FROM history ORDER BY note DESC, price;
END;
