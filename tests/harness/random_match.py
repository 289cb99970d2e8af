"""Random flat MATCH_RECOGNIZE queries with their input, each as SQL and in the model's terms."""

import math
import operator
import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from tests.harness.match_model import END_OF_INPUT, Match, Query, Reading, Row, Variable

Expression = tuple[str, Callable[[Reading], Any]]  # SQL text and its meaning
EPOCH = datetime(2025, 1, 1)
DELAY = 4  # seconds of watermark delay; a row arrives less than this late
INF = math.inf
QUANTIFIERS = (
    [("", 1, 1)] * 6
    + [("+", 1, INF)] * 4
    + [("*", 0, INF)] * 3
    + [("?", 0, 1)] * 2
    + [
        ("{2}", 2, 2),
        ("{1}", 1, 1),
        ("{2,}", 2, INF),
        ("{3,}", 3, INF),
        ("{0,}", 0, INF),
        ("{1,2}", 1, 2),
        ("{1,3}", 1, 3),
        ("{2,4}", 2, 4),
        ("{0,2}", 0, 2),
        ("{0,1}", 0, 1),
        ("{0,20}", 0, 20),
    ]
)
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
AGGREGATES: dict[str, Callable[[list[int]], int | None]] = {
    "COUNT": len,
    "SUM": lambda v: sum(v) if v else None,
    "AVG": lambda v: sum(v) // len(v) if v else None,
    "MIN": lambda v: min(v, default=None),
    "MAX": lambda v: max(v, default=None),
}


def column(variable: str | None, name: str = "v") -> str:
    return f"{variable}.{name}" if variable else name


def constant(value: int) -> Expression:
    return str(value), lambda r: value


def navigate(how: str, variable: str | None, offset: int = 0, name: str = "v") -> Expression:
    text = (
        f"{how}({column(variable, name)}{f', {offset}' if offset else ''})"
        if how
        else column(variable, name)
    )
    if how in ("PREV", "NEXT"):
        return text, lambda r: r.beside(variable, name, offset if how == "NEXT" else -offset)
    return text, lambda r: (r.first if how == "FIRST" else r.last)(variable, name, offset)


def aggregate(how: str, variable: str | None, name: str = "v") -> Expression:
    return f"{how}({column(variable, name)})", lambda r: AGGREGATES[how](r.values(variable, name))


def compare(left: Expression, how: str, right: Expression) -> Expression:
    def meaning(r: Reading) -> bool | None:
        a, b = left[1](r), right[1](r)
        return None if a is None or b is None else COMPARISONS[how](a, b)

    return f"{left[0]} {how} {right[0]}", meaning


def is_null(value: Expression) -> Expression:
    return f"{value[0]} IS NULL", lambda r: value[1](r) is None


def negate(test: Expression) -> Expression:
    return f"NOT ({test[0]})", lambda r: None if (value := test[1](r)) is None else not value


def connect(left: Expression, how: str, right: Expression) -> Expression:
    def meaning(r: Reading) -> bool | None:
        values, decisive = (left[1](r), right[1](r)), how == "OR"
        return decisive if decisive in values else None if None in values else not decisive

    return f"({left[0]}) {how} ({right[0]})", meaning


def random_value(rng: random.Random, variable: str | None) -> Expression:
    if rng.random() < 0.3:
        return aggregate(rng.choice(list(AGGREGATES)), variable)
    how = rng.choice(["", "FIRST", "LAST"])
    return navigate(how, variable, rng.choice([0, 0, 1, 1, 2]) if how else 0)


def random_condition(
    rng: random.Random, name: str, earlier: list[str], physical: list[str]
) -> Expression:
    this = navigate("", rng.choice([name, name, name, None]))
    other = rng.choice([name, None, *earlier, *earlier])
    kind = rng.random()
    if kind < 0.4:
        how, low, high = rng.choice([("<", 2, 5), (">=", 1, 4), ("<>", 0, 5)])
        return compare(this, how, constant(rng.randint(low, high)))
    if kind < 0.7:
        value = random_value(rng, other)
        if physical and rng.random() < 0.5:
            value = navigate(rng.choice(physical), other, rng.randint(1, 2))
        test = compare(this, rng.choice(list(COMPARISONS)), value)
        return connect(is_null(value), "OR", test) if rng.random() < 0.5 else test
    if kind < 0.85:
        how, low, high = rng.choice([("SUM", 3, 12), ("COUNT", 1, 4), ("AVG", 1, 4), ("MAX", 2, 4)])
        return compare(
            aggregate(how, other), rng.choice(["<=", "<=", ">="]), constant(rng.randint(low, high))
        )
    both = connect(
        random_condition(rng, name, earlier, physical),
        rng.choice(["AND", "OR", "OR"]),
        random_condition(rng, name, earlier, physical),
    )
    return negate(both) if rng.random() < 0.2 else both


def random_row_condition(rng: random.Random, physical: list[str]) -> Expression:
    """One that a DFA can run. Most rows pass it, so that attempts overlap."""
    this = navigate("", None)
    if physical and rng.random() < 0.4:
        how = rng.choice(list(COMPARISONS))
        return compare(this, how, navigate(rng.choice(physical), None, 1))
    how, low, high = rng.choice([("<", 3, 5), (">=", 1, 3), ("<>", 0, 5), ("=", 0, 5)])
    return compare(this, how, constant(rng.randint(low, high)))


PADDING = 200
NOTE = f"REPEAT('x', {PADDING}) || LPAD(CAST(id AS STRING), 3, '0')"


def text_measures(rng: random.Random, names: list[str]) -> list[Expression]:
    """Each reads the long text NOTE, and gets the row's id back from it."""
    variable = rng.choice([None, *names])
    of_id = [navigate(rng.choice(["FIRST", "LAST"]), variable, rng.randint(0, 1), "id")]
    of_id += [aggregate("MAX", variable, "id")]
    measures = [
        (f"CAST(SUBSTRING({sql.replace('id', 'note')}, {PADDING + 1}) AS INT)", meaning)
        for sql, meaning in of_id
    ]
    listed = f"REPLACE(LISTAGG({column(variable, 'note')}, '-'), 'x', '')"
    return [
        *measures,
        (listed, lambda r: "-".join(f"{i:03}" for i in r.values(variable, "id")) or None),
    ]


@dataclass(frozen=True)
class Shape:
    """What a trial is to exercise."""

    most_rows: int = 16
    row_conditions: float = 0  # the share of patterns that have no others
    seconds_between_keys: float = 0
    long_text: bool = False


SHAPES = {
    "short": Shape(),
    "long": Shape(most_rows=80, row_conditions=1),  # fills and replays the DFA's log
    # With thousands of partitions: keys go idle and are swept, and text is compacted.
    "crowd": Shape(most_rows=6, row_conditions=0.5, seconds_between_keys=0.02, long_text=True),
}


def suits_flink(pattern: list[Variable]) -> bool:
    """A required variable must come somewhere after a greedy one, and neither `?` nor `*` directly after it."""
    return all(
        any(w.least for w in pattern[i + 1 :])
        and (pattern[i + 1].least or 1 < pattern[i + 1].most < INF)
        for i, v in enumerate(pattern)
        if v.greedy
    )


@dataclass
class Trial:
    sql: str
    query: Query
    measures: list[Expression]
    rowtime: bool  # MATCH_ROWTIME() is the last measure
    arrivals: list[Row]  # in file order
    order: Callable[[Row], Any]

    def partitions(self) -> dict[int, list[Row]]:
        groups = defaultdict(list)
        for row in sorted(
            self.arrivals, key=self.order
        ):  # stable: equal keys stay in arrival order
            groups[row["g"]].append(row)
        return groups

    def csv(self, only: int | None = None) -> str:
        return "".join(
            f"{r['g']},{r['id']},{'NULL' if r['v'] is None else r['v']},{stamp(r['ts'])}\n"
            for r in self.arrivals
            if only in (None, r["g"])
        )

    def output(self, key: int, match: Match, latest: int) -> list[Any]:
        time = latest if match.emitted == END_OF_INPUT else match.emitted.time
        return [
            key,
            *(meaning(match.reading) for _, meaning in self.measures),
            *[stamp(time)] * self.rowtime,
        ]


def stamp(seconds: float) -> str:
    return str(EPOCH + timedelta(seconds=seconds))


def random_skip(rng: random.Random, pattern: list[Variable]) -> tuple[Any, str | None]:
    skips: list[tuple[Any, str | None]] = [
        (skip, None) for skip in ["TO NEXT ROW"] * 2 + ["PAST LAST ROW"] * 3
    ]
    for i, v in enumerate(pattern):  # only targets that cannot raise an error
        before = sum(w.least for w in pattern[:i])
        skips += [("TO FIRST", v.name)] * bool(v.least and before)
        skips += [("TO LAST", v.name)] * bool(v.least and before + v.least > 1)
    return rng.choice(skips)


def random_trial(seed: int, partitions: int, shape: Shape, extended: bool) -> Trial:
    rng = random.Random(seed)
    row_only = shape.row_conditions and rng.random() < shape.row_conditions
    physical = rng.choice([[], [], ["PREV"], ["PREV", "NEXT"]]) if extended else []
    while True:
        names = list("ABCDE"[: rng.choice([1, 2, 2, 3, 3, 3, 3, 4, 4, 5])])
        pattern, words, defines = [], [], []
        for i, name in enumerate(names):
            text, least, most = rng.choice(QUANTIFIERS + [("{,2}", 0, 2)] * extended)
            reluctant = most > 1 and rng.random() < 0.35
            sql, meaning = (
                random_row_condition(rng, physical)
                if row_only
                else random_condition(rng, name, names[:i], physical)
            )
            if rng.random() < 0.85:
                defines.append(f"{name} AS {sql}")
                pattern.append(Variable(name, least, most, reluctant, meaning))
            else:
                pattern.append(Variable(name, least, most, reluctant))
            words.append(name + text + "?" * reluctant)
        if defines and any(v.least for v in pattern) and (extended or suits_flink(pattern)):
            break

    skip, target = random_skip(rng, pattern)
    after = (
        ""
        if skip == "TO NEXT ROW" and rng.random() < 0.5
        else f"AFTER MATCH SKIP {skip} {target or ''}"
    )
    within = rng.choice([None, None, None, 3, 5, 8, 15])

    measures = [
        navigate("FIRST", None, 0, "id"),
        *(aggregate("COUNT", name, "id") for name in names),
        *(random_value(rng, rng.choice([None, *names])) for _ in range(3)),
        *(text_measures(rng, names) if shape.long_text else []),
    ]
    rowtime = "NEXT" not in physical
    listed = [f"{sql} AS m{i}" for i, (sql, _) in enumerate(measures)] + [
        "MATCH_ROWTIME() AS emitted"
    ] * rowtime
    keys, order = rng.choice(
        [
            ("ts", lambda r: r["ts"]),
            ("ts, id", lambda r: (r["ts"], r["id"])),
            ("ts, id DESC", lambda r: (r["ts"], -r["id"])),
        ]
    )

    rows: list[Row] = []
    nulls = rng.choice([0, 0, 0.1])
    for key in range(partitions):
        time = rng.randrange(20) + int(key * shape.seconds_between_keys)
        for number in range(rng.randint(1, shape.most_rows)):
            time += rng.choice([0, 1, 1, 1, 1, 2, 3])
            rows.append(
                {
                    "g": key,
                    "id": number,
                    "v": None if rng.random() < nulls else rng.randrange(6),
                    "ts": time,
                }
            )
    rows.sort(key=lambda r: r["ts"] + rng.random() * (DELAY - 1))

    lines = [
        "PARTITION BY g" + ", label" * shape.long_text,
        f"ORDER BY {keys}",
        "MEASURES " + ", ".join(listed),
        after.strip(),
        f"PATTERN ({' '.join(words)})" + (f" WITHIN INTERVAL '{within}' SECOND" if within else ""),
        "DEFINE " + ", ".join(defines),
    ]
    texts = f"  note AS {NOTE}, label AS 'the key of partition ' || CAST(g AS STRING),\n"
    results = ", ".join(["g", *(measure.split()[-1] for measure in listed)])
    sql = (
        "CREATE TABLE ev (g INT, id INT, v INT, ts TIMESTAMP(3),\n"
        f"{texts * shape.long_text}"
        f"  WATERMARK FOR ts AS ts - INTERVAL '{DELAY}' SECOND)\n"
        "WITH ('connector' = 'filesystem', 'path' = 'ev.csv', 'format' = 'csv', 'csv.null-literal' = 'NULL');\n"
        f"SELECT {results} FROM ev MATCH_RECOGNIZE (\n"
        + "".join(f"  {line}\n" for line in lines if line)
        + ");\n"
    )
    return Trial(sql, Query(pattern, skip, target, within), measures, rowtime, rows, order)
