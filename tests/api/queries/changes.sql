-- Rows of every kind of change. The host supplies the bytes, so the path is never opened.
CREATE TABLE stock (n INT)
WITH ('connector' = 'filesystem', 'path' = 'unused', 'format' = 'debezium-json');

SELECT * FROM stock;
