-- CMakeLists.txt makes edits of this.
CREATE TABLE moves (id BIGINT, amount BIGINT, pt AS PROCTIME());

SELECT id, amount, place
FROM (SELECT id, amount, ROW_NUMBER() OVER (PARTITION BY id ORDER BY amount DESC) AS place FROM moves)
WHERE place <= 3;
