"""Joins a file to a SQLite table that is asked by key, and compares with SQLite's own join."""

import json
import random
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

from tests.harness.restores import differs_if_restored
from tests.harness.seeds import check_seeds

NAMES = [None, "", "x", "X", "it's", "a name too long to be kept inline"]
KEYS = [
    "o.a = {p}.a",
    "{p}.a = o.b",
    "o.k = {p}.k",
    "o.k = {p}.k AND o.a + 1 = {p}.b",
    "{p}.k = 'x' AND o.b = {p}.b",
    "{p}.a = 2",
    "o.a = {p}.a AND o.b = {p}.a",
    "CAST(o.b AS DOUBLE) / 2 = {p}.a",
    "CAST(o.a AS DECIMAL(25, 2)) = {p}.b",
]
TESTS = [
    "TRUE",
    "{p}.b > o.b",
    "{p}.b > 1",
    "o.b > 1",
    "{p}.c = o.a",
    "({p}.k IS NULL OR o.a < {p}.c)",
    "{p}.k IS NOT DISTINCT FROM o.k",
]
FILTERS = ["TRUE", "TRUE", "o.a > 0", "p.b > 0", "p.b IS NULL", "q.c = 7"]
CACHES = [
    "",
    ", 'lookup.cache' = 'FULL'",
    ", 'lookup.cache.max-rows' = '1000', 'lookup.cache.caching-missing-key' = 'false'",
    ", 'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.max-rows' = '8'",
]
COMPUTED = "COALESCE(b, 7)"
VIEW = "CREATE VIEW some_parts AS SELECT * FROM parts WHERE b <> 2;"


def random_rows(rng, count):
    def number():
        return rng.choice([None, *range(-1, 9)])

    return [
        (rng.choice(NAMES), number(), rng.choice([number()] * 9 + [2**32 + 1]))
        for _ in range(count)
    ]


def random_query(rng):
    """`{as_of}` stands for FOR SYSTEM_TIME."""
    joins = [
        f"{rng.choice(['', 'LEFT'])} JOIN {rng.choice(['parts', 'some_parts'])} {{as_of}} AS {p} ON "
        + f"{rng.choice(KEYS)} AND {rng.choice(TESTS)}".format(p=p)
        for p in "pq"
    ]
    return (
        "SELECT o.n, p.k, p.b, p.c, q.a, q.c AS d "
        f"FROM orders o {' '.join(joins)} WHERE {rng.choice(FILTERS)}"
    )


def check(weir, seed, folder):
    rng = random.Random(seed)
    orders = [(n, *row) for n, row in enumerate(random_rows(rng, rng.choice([20, 1200])))]
    lines = (json.dumps(dict(zip("nkab", row, strict=True))) + "\n" for row in orders)
    (folder / "orders.json").write_text("".join(lines))
    query = random_query(rng)
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.executescript(
            f"CREATE TABLE parts (k TEXT, a INT, b INT, c AS ({COMPUTED})); {VIEW}"
            "CREATE TABLE orders (n INT, k TEXT, a INT, b INT);"
        )
        database.executemany("INSERT INTO parts VALUES (?, ?, ?)", random_rows(rng, 30))
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", orders)
        database.commit()
        wanted = Counter(database.execute(query.format(as_of="")))

    for size in (rng.choice([1, 7]), 1024):
        script = (
            "CREATE TABLE orders (n INT, k STRING, a INT, b BIGINT, pt AS PROCTIME()) "
            "WITH ('connector' = 'filesystem', 'path' = 'orders.json', 'format' = 'json');\n"
            f"CREATE TABLE parts (k VARCHAR(40), a INT, b BIGINT, c AS {COMPUTED}) "
            "WITH ('connector' = 'jdbc', 'url' = 'jdbc:sqlite:shop.db', 'table-name' = 'parts'"
            f"{rng.choice(CACHES)});\n{VIEW}\n{query.format(as_of='FOR SYSTEM_TIME AS OF o.pt')}"
        )
        command = [weir, "run", "-e", script, "--format=json", f"--set=weir.batch-size={size}"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        rows = [tuple(json.loads(line).values()) for line in run.stdout.splitlines()]
        got = Counter(rows)
        if run.returncode or got != wanted:
            return f"{size}: {run.stderr} extra {got - wanted}, lacks {wanted - got}\n{script}"
        if rows != sorted(rows, key=lambda row: row[0]):
            return f"{size}: the rows are out of order\n{script}"
    problem = differs_if_restored([weir, "run", "-e", script], folder, "orders.json")
    return problem and f"{problem}\n{script}"


if __name__ == "__main__":
    sys.exit(check_seeds(check, __doc__, "--queries"))
