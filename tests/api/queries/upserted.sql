-- Upserts in, and out by the same key, by a group's, by one that rows share, and after a join.
CREATE TABLE players (
  name STRING, team BIGINT NOT NULL, score BIGINT NOT NULL, PRIMARY KEY (name) NOT ENFORCED,
  share AS 1000 / team
) WITH ('changelog.mode' = 'upsert');
CREATE TABLE by_name (k STRING, v BIGINT, PRIMARY KEY (k) NOT ENFORCED)
WITH ('changelog.mode' = 'upsert');
CREATE TABLE by_team LIKE by_name;
CREATE TABLE by_score LIKE by_name;
CREATE TABLE by_rival LIKE by_name;

EXECUTE STATEMENT SET BEGIN
  INSERT INTO by_name SELECT name, share + score FROM players WHERE score > 2;
  INSERT INTO by_team SELECT CAST(team AS STRING), SUM(score) FROM players
  GROUP BY CAST(team AS STRING) HAVING COUNT(*) > 2;
  INSERT INTO by_score SELECT CAST(score AS STRING), CAST(name AS BIGINT) FROM players;
  INSERT INTO by_rival SELECT p.name, one.score FROM players p
  JOIN (SELECT * FROM players WHERE name = '0') one ON p.name <> one.name;
END;
