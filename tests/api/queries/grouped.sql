-- CMakeLists.txt makes edits of this.
CREATE TABLE moves (id BIGINT, amount BIGINT);

SELECT id, COUNT(*) FILTER (WHERE amount > 0) AS gains, SUM(amount + 1) AS total
FROM moves WHERE amount < 100 GROUP BY id;
