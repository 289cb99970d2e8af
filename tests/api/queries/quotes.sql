-- A format, but no connector: the host supplies the bytes.
CREATE TABLE quotes (symbol STRING, price DOUBLE) WITH ('format' = 'json');

SELECT * FROM quotes;
