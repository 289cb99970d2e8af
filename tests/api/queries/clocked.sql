-- Windows that the clock closes.
CREATE TABLE hits (n BIGINT, arrived AS PROCTIME());
CREATE TABLE totals (total BIGINT, ended TIMESTAMP(3));

EXECUTE STATEMENT SET BEGIN
  INSERT INTO totals SELECT SUM(n), TUMBLE_END(arrived, INTERVAL '1' SECOND) FROM hits
  GROUP BY TUMBLE(arrived, INTERVAL '1' SECOND);

  INSERT INTO totals SELECT SUM(n), window_end
  FROM HOP(TABLE hits, DESCRIPTOR(arrived), INTERVAL '1' SECOND, INTERVAL '2' SECOND)
  GROUP BY window_start, window_end;

  INSERT INTO totals SELECT SUM(n), window_end
  FROM SESSION(TABLE hits, DESCRIPTOR(arrived), INTERVAL '1' SECOND) GROUP BY window_start, window_end;
END;
