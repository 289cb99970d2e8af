-- Nested values, unchanged and as text.
CREATE TABLE orders (
  items ARRAY<ROW<name STRING, n SMALLINT NOT NULL>>,
  fees MAP<STRING, DECIMAL(30, 1)>
);

SELECT items, fees, CAST(ROW(items, fees) AS STRING) AS spelled FROM orders;
