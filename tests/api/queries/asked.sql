-- The host is asked for the parts of each order's item.
CREATE TABLE orders (serial BIGINT NOT NULL, item BIGINT, arrived AS PROCTIME());
CREATE TABLE parts (label STRING, item INT NOT NULL, colour STRING, place BIGINT NOT NULL)
WITH ('lookup.cache' = 'NONE');

SELECT o.serial, p.place, p.label
FROM orders o LEFT JOIN parts FOR SYSTEM_TIME AS OF o.arrived AS p
ON o.item = p.item AND p.place <> o.serial % 3;
