-- Two tables meet in overlapping windows, whose results go to windows with another key.
CREATE TABLE east (
  name STRING, lane SMALLINT, weight DOUBLE, id BIGINT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '0.005' SECOND
);
CREATE TABLE west LIKE east;
CREATE TABLE pairs (id BIGINT, other BIGINT);

CREATE VIEW hops AS
SELECT window_time AS ts, SUM(id) AS other,
       3 * (10 + 1000 * SECOND(window_end) + MOD(EXTRACT(MILLISECOND FROM window_end), 1000)) + lane AS id
FROM HOP((SELECT * FROM east UNION ALL SELECT * FROM west), DESCRIPTOR(ts),
         INTERVAL '0.001' SECOND, INTERVAL '0.002' SECOND)
WHERE id > 100 GROUP BY lane, window_start, window_end, window_time;

EXECUTE STATEMENT SET BEGIN
  INSERT INTO pairs SELECT id, other FROM hops;
  INSERT INTO pairs SELECT MIN(id), SUM(other) FROM hops
  GROUP BY MOD(id, 5), TUMBLE(ts, INTERVAL '0.003' SECOND);
END;
