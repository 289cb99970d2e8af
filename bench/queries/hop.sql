SELECT symbol, window_start, MIN(price) AS low, MAX(price) AS high, SUM(volume) AS traded
FROM TABLE(HOP(TABLE ticks, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '1' HOUR))
GROUP BY symbol, window_start, window_end
