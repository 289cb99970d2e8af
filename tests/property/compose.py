"""Composes operators at random over random changelogs, and compares the table that weir's changes
leave with one computed from scratch. A restore before each batch must change nothing.

Every operator takes and gives rows of (k STRING, a BIGINT, b BIGINT), so any fits after any other.
"""

import json
import random
import subprocess
import sys
from collections import Counter, defaultdict

from tests.harness.restores import differs_if_restored
from tests.harness.seeds import check_seeds

KEYS = [None, "", "x", "y", "a key too long to be kept inline", "another key that is as long"]
MODES = [
    "--changelog --set weir.batch-size=1",
    "--changelog --set weir.batch-size=7",
    "--changelog --set weir.batch-size=3 --set weir.test.spill=true",
    "--set weir.batch-size=5 --set weir.test.spill=true --set weir.test.restore=true",
    "--changelog",
    "--changelog --set execution.runtime-mode=batch",
    "",
]


def lowest(value):
    return (value is not None, value)


def known(rows, column):
    return [row[column] for row in rows if row[column] is not None]


def remainder(value, divisor):
    return None if value is None else abs(value) % divisor * (-1 if value < 0 else 1)


def total(values):
    return sum(values) if values else None


def mean(values):
    return int(sum(values) / len(values)) if values else None


def is_above(value, bound):
    return value is not None and value > bound


def spread(values):
    """The variance times the count squared, which is a whole number."""
    return len(values) * sum(v * v for v in values) - sum(values) ** 2 if values else None


AGGREGATES = {
    "COUNT(*)": len,
    "COUNT(a)": lambda rows: len(known(rows, 1)),
    "SUM(b)": lambda rows: total(known(rows, 2)),
    "AVG(a)": lambda rows: mean(known(rows, 1)),
    "MIN(a)": lambda rows: min(known(rows, 1), default=None),
    "MAX(b)": lambda rows: max(known(rows, 2), default=None),
    "COUNT(DISTINCT k)": lambda rows: len(set(known(rows, 0))),
    "SUM(DISTINCT b)": lambda rows: total(set(known(rows, 2))),
    "COUNT(DISTINCT a, b)": lambda rows: len({r[1:] for r in rows if None not in r[1:]}),
    "COUNT(*) FILTER (WHERE b > 1)": lambda rows: sum(is_above(r[2], 1) for r in rows),
    "COUNT(DISTINCT a) FILTER (WHERE b > 1)": lambda rows: len(
        set(known([r for r in rows if is_above(r[2], 1)], 1))
    ),
    "SUM(CAST(a AS DOUBLE))": lambda rows: total(known(rows, 1)),
    "SUM(CAST(a AS DECIMAL(30, 4)))": lambda rows: total(known(rows, 1)),
    "ROUND(VAR_POP(CAST(b AS DOUBLE)) * COUNT(b) * COUNT(b))": lambda rows: spread(known(rows, 2)),
    "CHAR_LENGTH(MAX(k))": lambda rows: len(max(known(rows, 0))) if known(rows, 0) else None,
    "CHAR_LENGTH(LISTAGG(k))": lambda rows: (
        len(",".join(known(rows, 0))) if known(rows, 0) else None
    ),
    "CARDINALITY(ARRAY_AGG(a))": len,
    "COLLECT(k)['x']": lambda rows: known(rows, 0).count("x") or None,
}


def groups_of(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups.items()


def keep(rng, draw):
    sql, rows = draw()
    bound = rng.randint(-2, 2)
    return f"SELECT * FROM ({sql}) WHERE a > {bound}", [r for r in rows if is_above(r[1], bound)]


def project(_, draw):
    sql, rows = draw()
    return f"SELECT k, b % 3 AS a, a AS b FROM ({sql})", [
        (k, remainder(b, 3), a) for k, a, b in rows
    ]


def distinct(_, draw):
    sql, rows = draw()
    return f"SELECT DISTINCT * FROM ({sql})", list(set(rows))


def group_by_text(rng, draw):
    sql, rows = draw()
    first, second = rng.sample(sorted(AGGREGATES), 2)
    least = rng.choice([1, 1, 3])
    return (
        f"SELECT k, CAST({first} AS BIGINT) AS a, CAST({second} AS BIGINT) % 50 AS b "
        f"FROM ({sql}) GROUP BY k HAVING COUNT(*) >= {least}",
        [
            (k, AGGREGATES[first](group), remainder(AGGREGATES[second](group), 50))
            for k, group in groups_of(rows, lambda r: r[0])
            if len(group) >= least
        ],
    )


def group_by_sets(rng, draw):
    sql, rows = draw()
    call = rng.choice(sorted(AGGREGATES))
    clause, sets = rng.choice(
        [("k, a", [(1, 1)]), ("k, ROLLUP(a)", [(1, 1), (1, 0)])]
        + [("CUBE(k, a)", [(1, 1), (1, 0), (0, 1), (0, 0)])]
    )
    result = [
        (*key, remainder(AGGREGATES[call](group), 50))
        for has_k, has_a in sets
        for key, group in groups_of(
            rows, lambda r, k=has_k, a=has_a: (r[0] if k else None, r[1] if a else None)
        )
    ]
    return (
        f"SELECT k, a, CAST({call} AS BIGINT) % 50 AS b FROM ({sql}) "
        f"GROUP BY {clause} HAVING COUNT(*) > 0",
        result,
    )


def ranked(rows, descending):
    return sorted(
        rows, key=lambda r: (lowest(r[1]), lowest(r[2]), lowest(r[0])), reverse=descending
    )


def top(rng, draw):
    sql, rows = draw()
    way = rng.choice(["ASC", "DESC"])
    first = rng.choice([1, 1, 1, 2])
    last = first + rng.choice([0, 1, 2, 30])
    shows_rank = rng.random() < 0.5
    rank = f"ROW_NUMBER() OVER (PARTITION BY k ORDER BY a {way}, b {way})"
    return (
        f"SELECT k, a, {'n' if shows_rank else 'b'} AS b FROM "
        f"(SELECT *, {rank} AS n FROM ({sql})) WHERE n BETWEEN {first} AND {last}",
        [
            (k, a, place if shows_rank else b)
            for _, group in groups_of(rows, lambda r: r[0])
            for place, (k, a, b) in enumerate(ranked(group, way == "DESC"), 1)
            if first <= place <= last
        ],
    )


def limit(rng, draw):
    sql, rows = draw()
    count, offset = rng.choice([1, 4, 40]), rng.choice([0, 0, 3])
    return (
        f"SELECT * FROM ({sql}) ORDER BY a, b, k LIMIT {count} OFFSET {offset}",
        ranked(rows, False)[offset : offset + count],
    )


def combine(rng, draw):
    (left_sql, left), (right_sql, right) = draw(), draw()
    name, meaning = rng.choice(
        [("UNION", Counter.__add__), ("INTERSECT", Counter.__and__), ("EXCEPT", Counter.__sub__)]
    )
    if rng.random() < 0.5:
        name, rows = f"{name} ALL", meaning(Counter(left), Counter(right)).elements()
    else:
        rows = meaning(Counter(set(left)), Counter(set(right)))
    return f"({left_sql}) {name} ({right_sql})", list(rows)


def is_same(x, y):
    return x is not None and x == y


CONDITIONS = {
    "l.k = r.k AND l.a = r.a": lambda x, y: is_same(x[0], y[0]) and is_same(x[1], y[1]),
    "l.k IS NOT DISTINCT FROM r.k AND l.a = r.b AND l.b > 0": lambda x, y: (
        x[0] == y[0] and is_same(x[1], y[2]) and is_above(x[2], 0)
    ),
    "l.a = r.a AND l.b > r.b AND r.k = 'x'": lambda x, y: (
        is_same(x[1], y[1]) and y[2] is not None and is_above(x[2], y[2]) and y[0] == "x"
    ),
    "(l.a = r.a AND l.k = r.k OR l.b > r.b AND l.a = r.a)": lambda x, y: (
        is_same(x[1], y[1]) and (is_same(x[0], y[0]) or (y[2] is not None and is_above(x[2], y[2])))
    ),
    "l.a + l.b = r.a * 4": lambda x, y: None not in (*x[1:], y[1]) and x[1] + x[2] == y[1] * 4,
}


def few(drawn):
    """Joins of joins would grow out of hand."""
    sql, rows = drawn
    return drawn if len(rows) <= 600 else (f"SELECT DISTINCT * FROM ({sql})", list(set(rows)))


def join(rng, draw):
    (left_sql, left), (right_sql, right) = few(draw()), few(draw())
    kind, on = rng.choice(["INNER", "LEFT", "RIGHT", "FULL"]), rng.choice(sorted(CONDITIONS))
    pairs = [(x, y) for x in left for y in right if CONDITIONS[on](x, y)]
    met, nothing = [set(side) for side in zip(*pairs, strict=True)] or [(), ()], (None,) * 3
    pairs += [(x, nothing) for x in left if kind in ("LEFT", "FULL") and x not in met[0]]
    pairs += [(nothing, y) for y in right if kind in ("RIGHT", "FULL") and y not in met[1]]
    where, passes = rng.choice(
        [("TRUE", lambda x, y: True)] * 3
        + [("r.b > -2", lambda x, y: is_above(y[2], -2))]
        + [("l.b IS NOT NULL", lambda x, y: x[2] is not None)]
        + [("r.a IS NULL OR l.b > 0", lambda x, y: y[1] is None or is_above(x[2], 0))]
    )
    return (
        f"SELECT l.k, r.a, l.b FROM ({left_sql}) l {kind} JOIN ({right_sql}) r ON {on} "
        f"WHERE {where}",
        [(x[0], y[1], x[2]) for x, y in pairs if passes(x, y)],
    )


def exists(rng, draw):
    (left_sql, left), (right_sql, right) = few(draw()), few(draw())
    on, wanted = rng.choice(sorted(CONDITIONS)), rng.random() < 0.5
    test = f"{'' if wanted else 'NOT '}EXISTS (SELECT * FROM ({right_sql}) r WHERE {on})"
    bound = rng.choice([None, 2])
    return (
        f"SELECT * FROM ({left_sql}) l WHERE {test}{f' OR l.b > {bound}' if bound else ''}",
        [
            x
            for x in left
            if any(CONDITIONS[on](x, y) for y in right) == wanted
            or (bound and is_above(x[2], bound))
        ],
    )


OPERATORS = [keep, project, distinct, group_by_text, group_by_sets, top, top, limit, combine]
OPERATORS += [join, join, exists]


def time_of(index):
    """Of a row of the log, in seconds. They are out of order, but never late."""
    return index ^ 1


def windowed(rng, log):
    """Windows need event time, so they read the log, and the other operators stand on them."""
    slide, size = rng.choice([(4, 4), (3, 9), (20, 40)])
    slide_sql, size_sql = (f"INTERVAL '{n}' SECOND" for n in (slide, size))
    function, lengths = (
        ("TUMBLE", size_sql) if slide == size else ("HOP", f"{slide_sql}, {size_sql}")
    )
    sql = f"{function}(TABLE timed, DESCRIPTOR(ts), {lengths})"
    rows = [
        (*row, time_of(index) // slide - earlier)
        for index, row in enumerate(log)
        for earlier in range(size // slide)
    ]
    groups = [[r[:3] for r in group] for _, group in groups_of(rows, lambda r: (r[0], r[3]))]
    key = "k, window_start, window_end"
    if rng.random() < 0.3:
        return (
            f"SELECT k, a, b FROM {sql} "
            f"QUALIFY ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY a, b) <= 2",
            [row for group in groups for row in ranked(group, False)[:2]],
        )
    first, second = rng.sample(sorted(AGGREGATES), 2)
    return (
        f"SELECT k, CAST({first} AS BIGINT) AS a, CAST({second} AS BIGINT) % 50 AS b "
        f"FROM {sql} GROUP BY {key}",
        [(g[0][0], AGGREGATES[first](g), remainder(AGGREGATES[second](g), 50)) for g in groups],
    )


def random_row(rng):
    number = lambda: None if rng.random() < 0.1 else rng.randint(-3, 4)  # noqa: E731
    return (rng.choice(KEYS), number(), number())


def write_feed(rng, path):
    """Returns the rows that stand at its end. The table empties now and then on the way."""
    rows, lines = [], []
    for step in range(rng.choice([5, 60, 600])):
        shrinks = rng.random() < (0.95 if step // 100 == 2 else 0.4)
        before = rows.pop(rng.randrange(len(rows))) if rows and shrinks else None
        after = random_row(rng) if before is None or rng.random() < 0.4 else None
        rows += [after] * bool(after)
        sides = [row and dict(zip("kab", row, strict=True)) for row in (before, after)]
        op = "c" if before is None else "u" if after else "d"
        lines.append(json.dumps({"before": sides[0], "after": sides[1], "op": op}) + "\n")
    path.write_text("".join(lines))
    return rows


def write_rows(rows, path):
    path.write_text("".join(json.dumps(dict(zip("kab", r, strict=True))) + "\n" for r in rows))
    return rows


def write_timed(log, path):
    rows = (dict(zip("kabt", (*row, time_of(i)), strict=True)) for i, row in enumerate(log))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def fold(output):
    """The table that the changes leave, or None if one takes back a row that is not there."""
    table = Counter()
    for line in output.splitlines():
        change = json.loads(line)
        row = change["k"], change["a"], change["b"]
        table[row] += -1 if change.get("_op") in ("-U", "-D") else 1
        if table[row] < 0:
            return None
    return +table


TIME = ", t BIGINT, ts AS TO_TIMESTAMP_LTZ(t, 0), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND"


def declare(name, form, more=""):
    return (
        f"CREATE TABLE {name} (k STRING, a BIGINT, b BIGINT{more}) "
        f"WITH ('connector' = 'filesystem', 'path' = '{name}.{form}', 'format' = '{form}');\n"
    )


def check(weir, seed, folder):
    rng = random.Random(seed)
    log = [random_row(rng) for _ in range(rng.choice([5, 60, 600]))]
    tables = {
        "feed": write_rows(write_feed(rng, folder / "feed.debezium-json"), folder / "feed.json"),
        "log": write_rows(log, folder / "log.json"),
    }
    write_timed(log, folder / "timed.json")

    def draw(depth):
        if depth:
            return rng.choice(OPERATORS)(rng, lambda: draw(rng.choice([depth - 1] * 3 + [0])))
        if rng.random() < 0.25:
            return windowed(rng, log)
        name = rng.choice(sorted(tables))
        return f"SELECT * FROM {name}", tables[name]

    sql, wanted = draw(3)
    for mode in MODES:
        feed = "json" if mode.endswith("=batch") else "debezium-json"
        script = declare("feed", feed) + declare("log", "json") + declare("timed", "json", TIME)
        (folder / "query.sql").write_text(script + sql)
        command = [weir, "run", "query.sql", "--format", "json", *mode.split()]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        got = fold(run.stdout)
        if run.returncode or got is None:
            return f"{mode}: {run.stderr or 'an absent row is taken back'}\n{sql}"
        if got != Counter(wanted):
            return f"{mode}: extra {got - Counter(wanted)}, lacks {Counter(wanted) - got}\n{sql}"
    command = [weir, "run", "query.sql", "--format=json", *["--changelog"] * (seed % 2)]
    problem = differs_if_restored(command, folder, "*json", spills=False)  # MODES has that
    return problem and f"{problem}\n{sql}"


if __name__ == "__main__":
    sys.exit(check_seeds(check, __doc__, "--queries"))
