-- Many keys, which expire after a minute, and go when their last row is taken back.
SET 'table.exec.state.ttl' = '1 min';

CREATE TABLE moves (id BIGINT, amount BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'unused', 'format' = 'debezium-json');

SELECT id, COUNT(*) AS moves, SUM(amount) AS total FROM moves GROUP BY id;
