-- Each trade against the quote in force.
SELECT t.symbol, t.ts, t.price - q.price AS slippage
FROM trades t ASOF JOIN quotes q ON t.symbol = q.symbol AND t.ts >= q.ts
