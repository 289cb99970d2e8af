-- Two tables meet in a pattern, whose matches go to a pattern with another key.
CREATE TABLE east (
  name STRING, lane SMALLINT, weight DOUBLE, id BIGINT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '0.005' SECOND
);
CREATE TABLE west LIKE east;
CREATE TABLE pairs (id BIGINT, other BIGINT);

CREATE VIEW both_sides AS
SELECT * FROM (SELECT * FROM east UNION ALL SELECT * FROM west) MATCH_RECOGNIZE (
  PARTITION BY name, lane, weight ORDER BY ts
  MEASURES A.id AS id, B.id AS other, MATCH_ROWTIME() AS ts
  PATTERN (A B) DEFINE B AS TRUE
);

EXECUTE STATEMENT SET BEGIN
  INSERT INTO pairs SELECT id, other FROM both_sides;
  INSERT INTO pairs
  SELECT id, other FROM (SELECT id, MOD(id, 5) AS kind, ts FROM both_sides) MATCH_RECOGNIZE (
    PARTITION BY kind ORDER BY ts, id
    MEASURES A.id AS id, B.id AS other
    PATTERN (A B) DEFINE B AS B.id > A.id
  );
END;
