"""Compares MIN_BY and MAX_BY with a model: in groups, over a changelog, in frames and in patterns.

Keys are few, so that most answers rest on a tie.
"""

import json
import random
import subprocess
import sys

from tests.harness.restores import differs_if_restored
from tests.harness.seeds import check_seeds

TEXTS = ["", "x", "a text too long to be kept inline", "another text that is as long"]
SORTABLE = {"INT": [-1, 0, 2], "DOUBLE": [-0.5, 0.25, 1.5], "STRING": TEXTS}
VALUES = {**SORTABLE, "BIGINT": range(1000), "ARRAY<STRING>": [[], TEXTS, TEXTS[:2]]}
FRAMES = [(None, 0), (2, 0), (9, 0), (6, 3), (0, None)]


def calls(rest=""):
    return f"MIN_BY(v, k) {rest} AS least, MAX_BY(v, k) {rest} AS most"


def extremes(rows):
    ordered = sorted((r for r in rows if r["k"] is not None), key=lambda r: r["k"])
    return [ordered[0]["v"], ordered[-1]["v"]] if ordered else [None, None]


def groups_of(rows):
    return [[r for r in rows if r["g"] == g] for g in {r["g"] for r in rows}]


def grouped(rng, rows, table="log"):
    least = rng.choice([0, 20])
    return (
        f"SELECT g, {calls(f'FILTER (WHERE n >= {least})' * bool(least))} FROM {table} GROUP BY g",
        [[g[0]["g"], *extremes(r for r in g if r["n"] >= least)] for g in groups_of(rows)],
    )


def framed(rng, rows):
    before, after = rng.choice(FRAMES)
    start, end = ("UNBOUNDED" if bound is None else bound for bound in (before, after))
    least = rng.choice([0, 20])
    rest = f"FILTER (WHERE n >= {least})" * bool(least)
    rest += f" OVER (PARTITION BY g ORDER BY n ROWS BETWEEN {start} PRECEDING AND {end} FOLLOWING)"
    before, after = (len(rows) if bound is None else bound for bound in (before, after))
    return f"SELECT n, {calls(rest)} FROM log", [
        [row["n"], *extremes(r for r in g[max(i - before, 0) : i + after + 1] if r["n"] >= least)]
        for g in groups_of(rows)
        for i, row in enumerate(g)
    ]


def matched(rng, rows):
    length = rng.choice([1, 3, 6])
    condition = rng.choice(["TRUE", "MAX_BY(A.n, A.n % 1) = n"])
    return (
        "SELECT n, least, most FROM log MATCH_RECOGNIZE (PARTITION BY g ORDER BY n "
        f"MEASURES FIRST(n) AS n, {calls()} PATTERN (A{{{length}}}) DEFINE A AS {condition})",
        [
            [g[i]["n"], *extremes(g[i : i + length])]
            for g in groups_of(rows)
            for i in range(len(g) - length + 1)
        ],
    )


def write_feed(rng, rows, path):
    """Returns the rows that stand. A retraction takes the earliest of equal rows."""
    standing, changes = [], []
    for row in rows:
        standing.append({**row, "n": 20})
        changes.append({"after": standing[-1], "op": "c"})
        if rng.random() < 0.45:
            changes.append({"before": rng.choice(standing), "op": "d"})
            standing.remove(changes[-1]["before"])
    path.write_text("".join(json.dumps(change) + "\n" for change in changes))
    return standing


def check(weir, seed, folder):
    rng = random.Random(seed)
    value, key = rng.choice(sorted(VALUES)), rng.choice(sorted(SORTABLE))
    rows = [
        {
            "n": n,
            "g": rng.randrange(4),
            "v": None if rng.random() < 0.2 else rng.choice(VALUES[value]),
            "k": rng.choice([None, *SORTABLE[key]]),
        }
        for n in range(rng.choice([8, 100, 3000]))
    ]
    (folder / "log").write_text("".join(json.dumps(row) + "\n" for row in rows))
    standing = write_feed(rng, rows, folder / "feed")
    tables = "".join(
        f"CREATE TABLE {name} (n INT, g INT, v {value}, k {key}) "
        f"WITH ('connector' = 'filesystem', 'path' = '{name}', 'format' = '{form}');\n"
        for name, form in [("log", "json"), ("feed", "debezium-json")]
    )
    queries = [draw(rng, rows) for draw in (grouped, framed, matched)]
    for sql, wanted in [*queries, grouped(rng, standing, "feed")]:
        (folder / "query.sql").write_text(tables + sql)
        size = f"weir.batch-size={rng.choice([1, 7, 1024])}"
        command = [weir, "run", "query.sql", "--format", "json", "--set", size]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        got = [list(json.loads(line).values()) for line in run.stdout.splitlines()]
        if run.returncode or sorted(got) != sorted(wanted):
            return f"{value} by {key}: {run.stderr or 'wrong rows'}\n{sql}"
        if seed % 3 == 0 and (problem := differs_if_restored(command[:-2], folder, "log")):
            return f"{problem}\n{sql}"
    return None


if __name__ == "__main__":
    sys.exit(check_seeds(check, __doc__, "--tables"))
