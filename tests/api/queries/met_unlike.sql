-- An aggregate has gone, and the join's sides have changed places.
CREATE TABLE a (v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE TABLE b LIKE a;
CREATE TABLE results (x BIGINT, y BIGINT);

EXECUTE STATEMENT SET BEGIN
  INSERT INTO results SELECT 0, SUM(v)
  FROM HOP((SELECT * FROM a UNION ALL SELECT * FROM b), DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '2' SECOND)
  GROUP BY window_start, window_end;

  INSERT INTO results SELECT a.v, b.v FROM b JOIN a ON MOD(a.v, 2) = MOD(b.v, 2);
END;
