"""Joins two random streams by time in every way, and compares the rows with a plain model's.

The streams are out of order, and some rows are late. The model gives each row the watermark of its
own table at the moment that it came, and needs nothing else of the order of arrival. Restoring from a
snapshot before each batch must change nothing.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from tests.harness.restores import differs_if_restored
from tests.harness.seeds import check_seeds

KEYS = [None, "x", "y", "a key too long to be kept inline"]
NEVER = -(10**18)


class Row(NamedTuple):
    id: int
    k: str | None
    v: int
    ts: int  # microseconds
    watermark: int

    @property
    def is_late(self):
        return self.ts < self.watermark

    @property
    def place(self):
        return max(self.ts, self.watermark)


class Stream:
    def __init__(self, rng, name, timed, digits):
        self.name, self.timed, self.digits = name, timed, digits
        tick = 10 ** (6 - self.digits) * rng.choice([1, 500])
        self.delay = rng.choice([0, 2, 300]) * 10**6
        jitter = rng.choice([0, 1, 4, 200]) * 10**6
        keys = rng.choice([KEYS, KEYS, ["x"]])
        self.rows, now, watermark = [], 0, NEVER
        for number in range(rng.choice([4, 80, 400])):
            now += rng.choice([0, 10**5, 10**6])
            ts = (now - rng.randint(0, jitter)) // tick * tick
            self.rows.append(Row(number, rng.choice(keys), rng.randint(0, 3), ts, watermark))
            watermark = max(watermark, ts - self.delay) if timed else NEVER

    def declare(self, folder, more=""):
        with (folder / f"{self.name}.json").open("w") as file:
            for row in self.rows:
                ts = str(datetime(1970, 1, 1) + timedelta(microseconds=row.ts))
                print(json.dumps({**row._asdict(), "ts": ts, "note": note(row.id)}), file=file)
        watermark = f", WATERMARK FOR ts AS ts - INTERVAL '{self.delay // 10**6}' SECOND"
        return (
            f"CREATE TABLE {self.name} (id INT, k STRING, v INT, note STRING, "
            f"ts TIMESTAMP({self.digits}), pt AS PROCTIME(){watermark * self.timed}{more}) "
            f"WITH ('connector' = 'filesystem', 'path' = '{self.name}.json', 'format' = 'json');\n"
        )


def note(number):
    return None if number is None else f"a text that is kept for row {number}"


def same_key(x, y):
    return x.k is not None and x.k == y.k


def joined(rng, left, right, on, matches):
    """The query over rows l and r, which stand for the two tables, and its pairs of ids."""
    kind = rng.choice(["INNER", "LEFT", "RIGHT", "FULL", "EXISTS", "NOT EXISTS"])
    if rng.random() < 0.4:
        on, matches = f"{on} AND l.v <> r.v", lambda x, y, m=matches: m(x, y) and x.v != y.v
    pairs = [(x.id, y.id) for x in left for y in right if same_key(x, y) and matches(x, y)]
    met = [{pair[side] for pair in pairs} for side in (0, 1)]
    if "EXISTS" in kind:
        return (
            f"SELECT l.id, NULL AS other, l.note, NULL AS other_note FROM l "
            f"WHERE {kind} (SELECT * FROM r WHERE l.k = r.k AND {on})",
            [(x.id, None) for x in left if (x.id in met[0]) == (kind == "EXISTS")],
        )
    pairs += [(x.id, None) for x in left if kind in ("LEFT", "FULL") and x.id not in met[0]]
    pairs += [(None, y.id) for y in right if kind in ("RIGHT", "FULL") and y.id not in met[1]]
    joiner = "WHERE" if kind == "INNER" and rng.random() < 0.5 else "AND"
    return f"{SELECT} FROM l {kind} JOIN r ON l.k = r.k {joiner} {on}", pairs


SELECT = "SELECT l.id, r.id AS other, l.note, r.note AS other_note"


def interval(rng, a, b):
    lower = rng.choice([-30, -2, 0, 1])
    upper, strict = lower + rng.choice([0, 1, 3, 40]), rng.random() < 0.3
    less = "<" if strict else "<="
    on = (
        f"l.ts + INTERVAL '{lower}' SECOND {less} r.ts "
        f"AND r.ts - INTERVAL '{upper}' SECOND {less} l.ts"
    )
    tick = strict * 10 ** (6 - max(a.digits, b.digits))
    lower, upper = lower * 10**6 + tick, upper * 10**6 - tick

    def matches(x, y):
        is_held = x.ts + upper >= y.watermark and y.ts - lower >= x.watermark
        return lower <= y.ts - x.ts <= upper and (is_held or not (a.timed and b.timed))

    sql, pairs = joined(rng, a.rows, b.rows, on, matches)
    return f"WITH l AS (SELECT * FROM a), r AS (SELECT * FROM b) {sql}", pairs


def window(rng, a, b):
    size = rng.choice([1, 5, 60]) * 10**6

    def in_open_window(rows):
        return [r for r in rows if r.watermark < (r.ts // size + 1) * size]

    on = "l.window_start = r.window_start AND l.window_end = r.window_end"
    sql, pairs = joined(
        rng,
        in_open_window(a.rows),
        in_open_window(b.rows),
        on,
        lambda x, y: x.ts // size == y.ts // size,
    )
    tumble = f"SELECT * FROM TUMBLE(TABLE %s, DESCRIPTOR(ts), INTERVAL '{size // 10**6}' SECOND)"
    return f"WITH l AS ({tumble % 'a'}), r AS ({tumble % 'b'}) {sql}", pairs


def answered(rng, questions, version_of, join, on):
    """`join` has a place for LEFT."""
    keeps_all = rng.random() < 0.5
    pairs = [(x.id, version_of(x)) for x in questions]
    return (
        f"{SELECT} FROM a l {join % ('LEFT' * keeps_all)} ON l.k = r.k {on}",
        [(x, y and y.id) for x, y in pairs if y or keeps_all],
    )


def latest(versions):
    return max(versions, key=lambda y: (y.ts, y.id), default=None)


def as_of(rng, a, b):
    strict, least = rng.random() < 0.5, rng.choice([0, 2])
    versions = [y for y in b.rows if not y.is_late and y.v >= least]
    return answered(
        rng,
        [x for x in a.rows if not x.is_late],
        lambda x: latest(y for y in versions if same_key(x, y) and y.ts <= x.ts - strict),
        "ASOF %s JOIN b r",
        f"AND l.ts {'>' if strict else '>='} r.ts AND r.v >= {least}",
    )


def temporal(rng, a, b):
    """The view passes over a row that is older than its key's last."""
    if not (a.timed and b.timed):
        return as_of(rng, a, b)
    versions = [y for y in b.rows if all(z.ts <= y.ts for z in b.rows[: y.id] if z.k == y.k)]

    def version_of(x):
        y = latest(y for y in versions if same_key(x, y) and y.place <= x.place)
        return y if y and y.ts <= x.ts and y.v != x.v else None

    sql, pairs = answered(
        rng, a.rows, version_of, "%s JOIN rates FOR SYSTEM_TIME AS OF l.ts r", "AND l.v <> r.v"
    )
    number = "ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC)"
    return f"CREATE VIEW rates AS SELECT * FROM b QUALIFY {number} = 1;\n{sql}", pairs


def lookup(rng, a, b):
    keeps_all = rng.random() < 0.5
    pairs = [(x.id, y.id) for x in a.rows for y in b.rows if same_key(x, y) and y.ts > x.ts]
    met = {x for x, _ in pairs}
    return (
        f"{SELECT} FROM a l {'LEFT' * keeps_all} JOIN b FOR SYSTEM_TIME AS OF l.pt r "
        "ON l.k = r.k AND r.ts > l.ts",
        pairs + [(x.id, None) for x in a.rows if keeps_all and x.id not in met],
    )


def check(weir, seed, folder):
    rng = random.Random(seed)
    draw = [interval, window, as_of, interval, temporal, lookup][seed % 6]
    times = [(rng.random() < 0.85, rng.choice([3, 3, 6])) for _ in "ab"]
    a, b = Stream(rng, "a", *times[0]), Stream(rng, "b", *times[draw is not window])
    sql, pairs = draw(rng, a, b)
    wanted = Counter((x, y, note(x), note(y)) for x, y in pairs)
    (folder / "query.sql").write_text(a.declare(folder) + b.declare(folder) + sql)
    may_update = draw is interval and not (a.timed and b.timed)
    for size in (1, 7, 1024):
        command = [weir, "run", "query.sql", "--format=json", f"--set=weir.batch-size={size}"]
        command += ["--changelog"] * (size != 7)
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if run.returncode:
            return f"{run.stderr}\n{sql}"
        got = Counter()
        for change in map(json.loads, run.stdout.splitlines()):
            kind = change.pop("_op", "+I")
            if kind != "+I" and not may_update:
                return f"the result updates\n{sql}"
            got[tuple(change.values())] += 1 if "+" in kind else -1
        if got != wanted:
            extra, lacking = list(got - wanted)[:5], list(wanted - got)[:5]
            return f"batches of {size}: extra {extra}, lacks {lacking}\n{sql}"
    command = [weir, "run", "query.sql", "--format=json", *["--changelog"] * (seed // 6 % 2)]
    problem = differs_if_restored(command, folder, "?.json")
    return problem and f"{problem}\n{sql}"


if __name__ == "__main__":
    sys.exit(check_seeds(check, __doc__, "--queries"))
