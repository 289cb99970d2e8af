-- Each kind of state that windows have. Every result is a count of rows.
CREATE TABLE ticks (
  symbol STRING, price BIGINT, note STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '0.5' SECOND
);
CREATE TABLE counts (n BIGINT, ts TIMESTAMP(3), note STRING);

EXECUTE STATEMENT SET BEGIN
  INSERT INTO counts SELECT COUNT(*) + 0 * COUNT(DISTINCT note), window_time, LISTAGG(note)
  FROM TUMBLE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '0.05' SECOND)
  GROUP BY symbol, window_start, window_end, window_time;

  INSERT INTO counts SELECT COUNT(*) + 0 * COUNT(DISTINCT note), window_time, MAX(note)
  FROM HOP(TABLE ticks, DESCRIPTOR(ts), INTERVAL '0.01' SECOND, INTERVAL '0.08' SECOND)
  GROUP BY symbol, window_start, window_end, window_time;

  INSERT INTO counts SELECT COUNT(*), window_time, MAX(note)
  FROM SESSION(TABLE ticks PARTITION BY symbol, DESCRIPTOR(ts), INTERVAL '0.005' SECOND)
  GROUP BY symbol, window_start, window_end, window_time;

  INSERT INTO counts SELECT 1, window_time, note
  FROM SESSION(TABLE ticks PARTITION BY symbol, DESCRIPTOR(ts), INTERVAL '0.005' SECOND);

  INSERT INTO counts SELECT 1, ts, note FROM TUMBLE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '0.05' SECOND)
  QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end, symbol ORDER BY note) <= 50;
END;
