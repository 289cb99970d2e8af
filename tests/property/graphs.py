"""Random views that part and meet again, read by statement sets, against a model.

Two tables share their instants, and have late rows. Patterns pair each row with the next of its
key, so they show both the order of ties and which rows were dropped.
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

SCRIPTS = 25
DELAY = 2


@dataclass(frozen=True)
class Row:
    k: int
    v: int
    second: int
    table: str
    late: bool


@dataclass
class View:
    rows: list[Row]
    tables: list[str]  # as first listed


def make_table(chance: random.Random, name: str, folder: Path) -> tuple[str, View]:
    rows: list[Row] = []
    latest = 0
    for i in range(150):
        second = 5 + i // 3 - chance.randrange(5)
        rows.append(Row(chance.randrange(3), i, second, name, second < latest - DELAY))
        latest = max(latest, second)
    lines = (f"unread,{r.k},{r.v},2025-01-01 00:00:{r.second:02}\n" for r in rows)
    (folder / name).write_text("".join(lines))
    sql = (
        f"CREATE TABLE {name} (note STRING, k INT, v INT, ts TIMESTAMP(3), "
        f"WATERMARK FOR ts AS ts - INTERVAL '{DELAY}' SECOND) "
        f"WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '{name}');"
    )
    return sql, View(rows, [name])


def make_view(chance: random.Random, views: dict[str, View]) -> tuple[str, View]:
    """A union of one to three branches, each a filter and a projection of an earlier view."""
    branches, made = [], View([], [])
    for _ in range(chance.randint(1, 3)):
        name = chance.choice(list(views))
        step, divisor = chance.choice([0, 1000]), chance.choice([0, 2, 3])
        where = f" WHERE MOD(v, {divisor}) = 0" if divisor else ""
        branches.append(f"SELECT k, {f'v + {step} AS ' if step else ''}v, ts FROM {name}{where}")
        kept = (row for row in views[name].rows if not divisor or row.v % divisor == 0)
        made.rows += [replace(row, v=row.v + step) for row in kept]
        made.tables += views[name].tables
    # Each row of a table takes the branches in turn.
    made.rows.sort(key=lambda row: row.v % 1000)
    return " UNION ALL ".join(branches), made


def make_query(chance: random.Random, name: str, view: View) -> tuple[str, list[tuple[int, int]]]:
    form = chance.randrange(4)
    if form == 0:
        return f"SELECT k, v FROM {name}", [(row.k, row.v) for row in view.rows]
    if form == 1:
        return f"SELECT 1, 2 FROM {name}", [(1, 2)] * len(view.rows)
    rows = [row for row in view.rows if not row.late]
    rows.sort(key=lambda row: (row.second, view.tables.index(row.table)))
    groups = [[row for row in rows if row.k == k] for k in range(3)] if form == 2 else [rows]
    sql = (
        f"SELECT x, y FROM {name} MATCH_RECOGNIZE ({'PARTITION BY k' * (form == 2)} ORDER BY ts "
        "MEASURES A.v AS x, B.v AS y PATTERN (A B) DEFINE B AS TRUE)"
    )
    return sql, [(a.v, b.v) for group in groups for a, b in zip(group, group[1:], strict=False)]


def check(weir: Path, seed: int, folder: Path) -> None:
    chance = random.Random(seed)
    script, views = [], {}
    for name in ("a", "b"):
        sql, views[name] = make_table(chance, name, folder)
        script.append(sql)
    for i in range(4):
        sql, views[f"v{i}"] = make_view(chance, views)
        script.append(f"CREATE VIEW v{i} AS {sql};")
    script.append("CREATE TABLE p (i INT, x INT, y INT) WITH ('connector' = 'print');")
    script.append("BEGIN STATEMENT SET;")
    expected: Counter[str] = Counter()
    for i in range(3):
        name = f"v{chance.randrange(4)}"
        sql, pairs = make_query(chance, name, views[name])
        script.append(f"INSERT INTO p SELECT {i}, * FROM ({sql});")
        expected.update(f"+I[{i}, {x}, {y}]" for x, y in pairs)
    text = "\n".join([*script, "END;"])
    size = chance.choice([1, 7, 1024, 1024])
    command = [str(weir), "run", "--no-cache", f"--set=weir.batch-size={size}", "-e", text]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if run.returncode or Counter(run.stdout.splitlines()) != expected:
        sys.exit(f"seed {seed} differs from the model in batches of {size}:\n{text}\n{run.stderr}")


def main() -> None:
    count = int(sys.argv[2]) if len(sys.argv) > 2 else SCRIPTS
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(count):
            check(Path(sys.argv[1]).resolve(), seed, Path(folder))


if __name__ == "__main__":
    main()
