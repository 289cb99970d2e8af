-- Reads Avro ticks from Kafka, finds V shapes that end above where they began, and keeps an alert
-- for each in MySQL. Each ${NAME} comes from the environment. `./dev live` runs it.
CREATE TABLE ticks (
  symbol STRING,
  price DOUBLE,
  volume BIGINT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'ticks',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'properties.group.id' = 'v-shape-alerts',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'avro'
);

-- With a key, an alert that is sent twice is stored once.
CREATE TABLE alerts (
  detected_at TIMESTAMP(3),
  symbol STRING,
  began_at TIMESTAMP(3),
  start_price DOUBLE,
  bottom_price DOUBLE,
  end_price DOUBLE,
  severity STRING,
  PRIMARY KEY (detected_at, symbol) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${MYSQL_URL}',
  'table-name' = 'alerts',
  'username' = '${MYSQL_USER}',
  'password' = '${MYSQL_PASSWORD}'
);

-- In words that Flink takes too: it has no PREV, and needs one more row, TURN, to end the rise.
INSERT INTO alerts
SELECT detected_at, symbol, began_at, start_price, bottom_price, end_price,
       CASE WHEN end_price / start_price > 1.005 THEN 'HIGH'
            WHEN end_price / start_price > 1.001 THEN 'MEDIUM'
            ELSE 'LOW' END
FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol
  ORDER BY ts
  MEASURES TOP.ts AS began_at, TURN.ts AS detected_at,
           TOP.price AS start_price, LAST(DOWN.price) AS bottom_price, LAST(UP.price) AS end_price
  ONE ROW PER MATCH
  AFTER MATCH SKIP TO LAST UP
  PATTERN (TOP DOWN{2,} UP{2,} TURN)
  DEFINE DOWN AS DOWN.price < COALESCE(LAST(DOWN.price, 1), TOP.price),
         UP AS UP.price > COALESCE(LAST(UP.price, 1), LAST(DOWN.price)),
         TURN AS TURN.price <= LAST(UP.price)
) AS shape
WHERE end_price > start_price;
