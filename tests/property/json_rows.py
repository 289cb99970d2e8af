"""Reads random nested rows in many layouts, and writes them again; Python's json module is the judge.

usage: json_rows.py WEIR
"""

import json
import random
import subprocess
import sys

rng = random.Random(1)
NAMES = ("a", "b", "price", "é", 'q"', "a_name_that_is_longer_than_a_lead_can_hold")
CHARACTERS = 'abc xyz"\\/\b\n\x00\x7fé€😀'
SCALARS = {
    "INT": lambda: rng.choice((0, -1, rng.randrange(-(2**31), 2**31))),
    "BIGINT": lambda: rng.randrange(-(2**63), 2**63) >> rng.randrange(64),
    "DOUBLE": lambda: rng.choice((round(rng.uniform(-99, 99), 2), rng.random() ** 20)),
    "BOOLEAN": lambda: rng.random() < 0.5,
    "STRING": lambda: "".join(
        rng.choices(
            CHARACTERS[: rng.choice((7, 99))], k=rng.choice((0, 3, 12, 13, 31, 32, 70, 1100))
        )
    ),
}


def random_type(depth):
    kind = rng.choice(("scalar", "scalar", "ROW", "ARRAY", "MAP")) if depth else "scalar"
    if kind == "ROW":
        return random_row(depth - 1)
    return rng.choice(list(SCALARS)) if kind == "scalar" else (kind, random_type(depth - 1))


def random_row(depth):
    return {name: random_type(depth) for name in rng.sample(NAMES, rng.randrange(1, 6))}


def columns(row):
    return ", ".join(f"`{name}` {spelt(member)}" for name, member in row.items())


def spelt(kind):
    if isinstance(kind, tuple):
        return f"{kind[0]}<{'STRING, ' * (kind[0] == 'MAP')}{spelt(kind[1])}>"
    return kind if isinstance(kind, str) else f"ROW<{columns(kind)}>"


def members(row, disorder):
    """The pairs that are written, and the row that they stand for."""
    pairs, wanted = [], dict.fromkeys(row)
    names = [name for name in row if rng.random() >= disorder / 4]
    if rng.random() < disorder:
        names = rng.choices([*row, "unknown"], k=len(row) + 1)
    for name in names:
        text, meant = value(row.get(name, ("ARRAY", "STRING")), disorder)
        pairs.append((name, text))
        wanted[name] = meant
    wanted.pop("unknown", None)
    return Pairs(pairs), wanted


class Pairs(dict):
    """An object that json.dumps writes with its names as they come, even twice."""

    def __init__(self, pairs):
        super().__init__(pairs)
        self.items = lambda: pairs


def value(kind, disorder):
    if rng.random() < 0.1:
        return None, None
    if isinstance(kind, dict):
        return members(kind, disorder)
    if isinstance(kind, str):
        bad = kind != "STRING" and rng.random() < 0.01
        return ([1], None) if bad else (SCALARS[kind](),) * 2
    items = [value(kind[1], disorder) for _ in range(rng.randrange(4))]
    written, meant = [item[0] for item in items], [item[1] for item in items]
    if kind[0] == "ARRAY":
        return written, meant
    keys = rng.choices(NAMES, k=len(items))
    return Pairs(list(zip(keys, written, strict=True))), dict(zip(keys, meant, strict=True))


def laid_out(objects, layout):
    style = {"ensure_ascii": rng.random() < 0.5}
    style |= rng.choice(({}, {"separators": (",", ":")}))
    if layout == "array":
        return json.dumps(objects, indent=rng.choice((None, 2)), **style)
    if layout == "indented":
        return "\n".join(json.dumps(one, indent=4, **style) for one in objects)
    lines = []
    for one in objects:
        line = json.dumps(one, **style)
        if rng.random() < 0.05:  # a line that was cut short comes first, and gives no row
            lines.append(line[: rng.randrange(len(line))])
        lines.append(line)
    return rng.choice(("\n", "\r\n")).join(lines)


for number in range(24):
    row = random_row(3)
    disorder = rng.choice((0, 0.1, 1))
    rows = [members(row, disorder) for _ in range(1100)]
    text = laid_out([written for written, _ in rows], ("lines", "array", "indented")[number % 3])
    sql = f"""CREATE TABLE t ({columns(row)}) WITH ('connector' = 'filesystem', 'path' = '-',
      'format' = 'json', 'json.ignore-parse-errors' = 'true'); SELECT * FROM t"""
    command = [sys.argv[1], "run", "-e", sql, "--format", "json"]
    run = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    found = [json.loads(line) for line in run.stdout.split(b"\n")[:-1]]
    for got, (written, wanted) in zip(found, rows, strict=True):
        assert got == wanted, (sql, json.dumps(written), got)
