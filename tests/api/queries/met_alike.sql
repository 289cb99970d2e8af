-- Branches and aggregates change places, and there is a new branch, filter and time to live.
SET 'table.exec.state.ttl' = '1 h';
CREATE TABLE a (v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE TABLE b LIKE a;
CREATE TABLE results (x BIGINT, y BIGINT);

EXECUTE STATEMENT SET BEGIN
  INSERT INTO results SELECT SUM(v), SUM(v) FILTER (WHERE v > 1)
  FROM HOP((SELECT * FROM b UNION ALL SELECT * FROM a UNION ALL SELECT * FROM b WHERE v > 100),
           DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '2' SECOND)
  GROUP BY window_start, window_end;

  INSERT INTO results SELECT a.v, b.v FROM a JOIN b ON MOD(a.v, 2) = MOD(b.v, 2) AND a.v + b.v < 100;
END;
