SELECT symbol, minute - to_minutes(back) AS window_start, MIN(low) AS low, MAX(high) AS high, SUM(traded) AS traded
FROM (SELECT symbol, date_trunc('minute', ts) AS minute, MIN(price) AS low, MAX(price) AS high, SUM(volume) AS traded
      FROM ticks GROUP BY ALL), range(60) AS steps (back)
GROUP BY ALL
