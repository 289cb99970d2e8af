"""Writes random compositions of operators over random changelogs to a SQLite table with a key.

The table must end with each key of the query's final rows, and one of that key's rows."""

import random
import sqlite3
import subprocess
import sys
from contextlib import closing

from tests.harness.seeds import check_seeds
from tests.property.compose import OPERATORS, declare, write_feed

MODES = ["weir.batch-size=1", "weir.batch-size=1024", "weir.batch-size=3 weir.test.restore=true"]


def check(weir, seed, folder):
    rng = random.Random(seed)
    feed = write_feed(rng, folder / "feed.debezium-json")

    def draw(depth):
        if depth:
            return rng.choice(OPERATORS)(rng, lambda: draw(depth - 1))
        return "SELECT * FROM feed", feed

    sql, rows = draw(rng.choice([0, 1, 2]))
    key = rng.choice([(0,), (1,), (0, 1), (0, 1, 2)])
    names = ["kab"[column] for column in key]
    wanted = {row for row in rows if all(row[column] is not None for column in key)}
    script = declare("feed", "debezium-json") + (
        f"CREATE TABLE result (k STRING, a BIGINT, b BIGINT, PRIMARY KEY ({', '.join(names)}) "
        "NOT ENFORCED) WITH ('connector' = 'jdbc', 'url' = 'jdbc:sqlite:result.db', "
        "'table-name' = 'result');\n"
        f"INSERT INTO result SELECT * FROM ({sql}) "
        f"WHERE {' AND '.join(f'{name} IS NOT NULL' for name in names)}"
    )
    tables = []
    with closing(sqlite3.connect(folder / "result.db", isolation_level=None)) as database:
        database.execute(f"CREATE TABLE result (k TEXT, a INT, b INT, UNIQUE ({', '.join(names)}))")
        for mode in MODES:
            command = [weir, "run", "-e", script, *(f"--set={setting}" for setting in mode.split())]
            run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if run.returncode:
                return f"{run.stderr}\n{script}"
            tables.append(set(database.execute("DELETE FROM result RETURNING *")))

    def keys_of(table):
        return {tuple(row[column] for column in key) for row in table}

    for mode, got in zip(MODES, tables, strict=True):
        if got - wanted or keys_of(got) != keys_of(wanted) or got != tables[0]:
            return f"{mode}: {got}, of {wanted}\n{script}"
    return None


if __name__ == "__main__":
    sys.exit(check_seeds(check, __doc__, "--queries"))
