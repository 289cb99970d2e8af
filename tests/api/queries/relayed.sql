-- Changes that leave as upserts by their own key.
CREATE TABLE moves (id BIGINT, amount BIGINT, PRIMARY KEY (id) NOT ENFORCED)
WITH ('connector' = 'filesystem', 'path' = 'unused', 'format' = 'debezium-json');
CREATE TABLE latest (id BIGINT, amount BIGINT, PRIMARY KEY (id) NOT ENFORCED)
WITH ('changelog.mode' = 'upsert');

INSERT INTO latest SELECT * FROM moves;
