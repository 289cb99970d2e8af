-- An as-of join, an interval join and a regular join in a row, each with another key.
CREATE TABLE east (
  name STRING, lane SMALLINT, weight DOUBLE, id BIGINT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '0.005' SECOND
);
CREATE TABLE west LIKE east;
CREATE TABLE pairs (id BIGINT, other BIGINT);

CREATE VIEW latest AS
SELECT e.id, e.name, e.ts, w.id AS other FROM east e ASOF JOIN west w ON e.lane = w.lane AND e.ts >= w.ts;

CREATE VIEW near AS
SELECT a.id, COALESCE(b.other, 1) AS other FROM latest a LEFT JOIN latest b
ON MOD(a.id, 7) = MOD(b.id, 7) AND a.name = b.name AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '0.02' SECOND;

EXECUTE STATEMENT SET BEGIN
  INSERT INTO pairs SELECT n.id, n.other + w.lane FROM near n JOIN west w ON n.id + 4000 = w.id;
  INSERT INTO pairs SELECT id, other FROM latest;
END;
