-- For MySQL or MariaDB: the table that job.sql fills.
CREATE TABLE alerts (
  detected_at DATETIME(3),
  symbol VARCHAR(16),
  began_at DATETIME(3),
  start_price DOUBLE,
  bottom_price DOUBLE,
  end_price DOUBLE,
  severity VARCHAR(6),
  PRIMARY KEY (detected_at, symbol)
);
