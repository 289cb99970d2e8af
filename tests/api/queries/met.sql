-- Two tables meet in windows and in a join. The other scripts named met_ are edits of this.
CREATE TABLE a (v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE TABLE b LIKE a;
CREATE TABLE results (x BIGINT, y BIGINT);

EXECUTE STATEMENT SET BEGIN
  INSERT INTO results SELECT SUM(v) FILTER (WHERE v > 1), SUM(v)
  FROM HOP((SELECT * FROM a UNION ALL SELECT * FROM b), DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '2' SECOND)
  GROUP BY window_start, window_end;

  INSERT INTO results SELECT a.v, b.v FROM a JOIN b ON MOD(a.v, 2) = MOD(b.v, 2);
END;
