-- Bursts in processing time.
CREATE TABLE clicks (n INT NOT NULL, seen AS PROCTIME());

SELECT * FROM (SELECT 100 / n AS share, seen FROM clicks) MATCH_RECOGNIZE (
  ORDER BY seen
  MEASURES SUM(C.share) AS total
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (C+) WITHIN INTERVAL '1' SECOND
  DEFINE C AS share > 0
);
