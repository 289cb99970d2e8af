"""Compare random expressions on integers, decimals and booleans with a model in exact fractions.

usage: exact_arithmetic.py WEIR [--seed N] [--queries N]

Each query holds many expressions. Where the model says that one fails on a row, a CASE keeps it from
being evaluated there; a few such rows are then run unguarded, and must stop the run.
"""

import argparse
import json
import math
import operator
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

ROWS, EXPRESSIONS, FAILURES = 40, 30, 3


class Failure(Exception):
    """The run must stop, with these words."""


@dataclass(frozen=True)
class Type:
    digits: int
    scale: int = 0
    bits: int = 0  # 0 for a DECIMAL

    @property
    def whole(self):
        return self.digits - self.scale

    @property
    def most(self):
        return 2 ** (self.bits - 1) - 1 if self.bits else 10**self.digits - 1

    @property
    def least(self):
        return -self.most - bool(self.bits)

    def __str__(self):
        names = {8: "TINYINT", 16: "SMALLINT", 32: "INT", 64: "BIGINT"}
        return names.get(self.bits, f"DECIMAL({self.digits},{self.scale})")


INTEGERS = [Type(3, 0, 8), Type(5, 0, 16), Type(10, 0, 32), Type(19, 0, 64)]


@dataclass
class Expr:
    sql: str
    type: Type | None  # None for a BOOLEAN
    value: Callable[[list], Any]


# ---- The model ----


def half_away(x):
    return math.floor(abs(x) + Fraction(1, 2)) * (1 if x > 0 else -1)


def fit(x, type):
    units = (math.trunc if type.bits else half_away)(x * 10**type.scale)
    if not type.least <= units <= type.most:
        raise Failure("overflow")
    return Fraction(units, 10**type.scale)


def capped(digits, scale):
    return (
        Type(digits, scale) if digits <= 38 else Type(38, max(38 - digits + scale, min(scale, 6)))
    )


def result_type(op, a, b):
    if a.bits and b.bits:
        return max(a, b, key=lambda t: t.bits)
    scale = max(a.scale, b.scale)
    if op == "*":
        return capped(a.digits + b.digits + 1, a.scale + b.scale)
    if op == "/":
        scale = max(6, a.scale + b.digits + 1)
        return capped(a.whole + b.scale + scale, scale)
    if op == "%":
        return Type(min(a.whole, b.whole) + scale, scale)
    return capped(max(a.whole, b.whole) + scale + (op in "+-"), scale)


def divide(a, b):
    if b == 0:
        raise Failure("zero")
    return a / b


ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": lambda a, b: a - b * math.trunc(divide(a, b)),
}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def strict(sql, type, function, *operands):
    def value(row):
        values = [operand.value(row) for operand in operands]
        if any(v is None for v in values):
            return None
        return fit(Fraction(function(*values)), type) if type else function(*values)

    return Expr(sql, type, value)


def cast(x, type):
    return strict(f"CAST({x.sql} AS {type})", type, lambda v: v, x)


def try_cast(x, type):
    def value(row):
        v = x.value(row)
        try:
            return None if v is None else fit(v, type)
        except Failure:
            return None

    return Expr(f"TRY_CAST({x.sql} AS {type})", type, value)


def rounded(name, x, places):
    type = x.type
    if not type.bits and places < type.scale:
        type = Type(min(38, type.whole + 1 + max(places, 0)), max(places, 0))
    to_whole = half_away if name == "ROUND" else math.trunc
    unit = Fraction(10) ** -places
    return strict(f"{name}({x.sql}, {places})", type, lambda v: to_whole(v / unit) * unit, x)


def compare(op, a, b):
    return strict(f"({a.sql} {op} {b.sql})", None, COMPARISONS[op], a, b)


def junction(sql, deciding, operands):
    def value(row):
        seen = []
        for operand in operands:
            seen.append(operand.value(row))
            if seen[-1] is deciding:
                return deciding
        return None if None in seen else not deciding

    return Expr(sql, None, value)


def spell(x, type):
    if x is None:
        return None
    if not type:
        return "TRUE" if x else "FALSE"
    digits = str(abs(int(x * 10**type.scale))).rjust(type.scale + 1, "0")
    point = len(digits) - type.scale
    return "-" * (x < 0) + digits[:point] + "." * bool(type.scale) + digits[point:]


# ---- Random queries ----


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.types = INTEGERS + [self.decimal_type() for _ in range(8)] + [None, None]
        self.rows = [[self.cell(type) for type in self.types] for _ in range(ROWS)]

    def decimal_type(self):
        digits = self.random.choice([1, 2, 4, 6, 8, 9, 10, 17, 18, 19, 20, 30, 37, 38])
        return Type(digits, self.random.choice([0, 1, digits // 3, digits - 1, digits]))

    def cell(self, type):
        r = self.random
        if r.random() < 0.1:
            return None
        if not type:
            return r.random() < 0.5
        edges = [0, 1, -1, 5, type.least, type.most, 10**type.scale, -5 * 10 ** r.randrange(9)]
        size = 10 ** r.randint(1, type.digits)
        units = r.choice(edges) if r.random() < 0.4 else r.randint(-size, size)
        return Fraction(min(max(units, type.least), type.most), 10**type.scale)

    def column(self, is_number):
        i = self.random.choice([i for i, t in enumerate(self.types) if bool(t) == is_number])
        return Expr(f"c{i}", self.types[i], operator.itemgetter(i))

    def literal(self):
        units, scale = self.random.randint(-12, 12), self.random.choice([0, 0, 1, 3])
        x = Fraction(units, 10**scale)
        type = Type(scale + 1, scale) if scale else INTEGERS[2]
        return Expr(f"({spell(x, type)})", type, lambda row: x)

    def choice(self, depth):
        a, b, test = self.number(depth), self.number(depth), self.boolean(depth)
        type = result_type("union", a.type, b.type)
        first, second = cast(a, type).value, cast(b, type).value
        if self.random.random() < 0.5:
            sql = f"CASE WHEN {test.sql} THEN {a.sql} ELSE {b.sql} END"
            return Expr(sql, type, lambda row: first(row) if test.value(row) else second(row))
        sql = f"COALESCE({a.sql}, {b.sql})"
        return Expr(sql, type, lambda row: second(row) if first(row) is None else first(row))

    def number(self, depth):
        r = self.random
        if depth == 0 or r.random() < 0.1:
            return self.column(True) if r.random() < 0.8 else self.literal()
        form, x = r.randrange(10), self.number(depth - 1)
        if form < 5:
            op, y = r.choice(list(ARITHMETIC)), self.number(depth - 1)
            type = result_type(op, x.type, y.type)
            return strict(f"({x.sql} {op} {y.sql})", type, ARITHMETIC[op], x, y)
        if form < 7:
            type = r.choice(INTEGERS) if r.random() < 0.4 else self.decimal_type()
            return r.choice([cast, try_cast])(x, type)
        if form == 7:
            return rounded(r.choice(["ROUND", "TRUNCATE"]), x, r.randint(-2, 5))
        if form == 8:
            whole = Type(x.type.digits, 0, x.type.bits)
            name, type, function = r.choice(
                [
                    ("-", x.type, operator.neg),
                    ("ABS", x.type, abs),
                    ("FLOOR", whole, math.floor),
                    ("CEIL", whole, math.ceil),
                ]
            )
            return strict(f"({name}({x.sql}))", type, function, x)
        return self.choice(depth - 1)

    def membership(self, x):
        r = self.random
        items = [self.literal() for _ in range(r.choice([2, 3, 60]))]
        items += [self.column(True)] * r.randrange(2)
        sql = f"({x.sql} IN ({', '.join(item.sql for item in items)}))"
        return junction(sql, True, [compare("=", x, item) for item in items])

    def boolean(self, depth):
        r = self.random
        if depth == 0:
            return self.column(False)
        form = r.randrange(10)
        p, q = self.boolean(depth - 1), self.boolean(depth - 1)
        x, y, z = (self.number(depth - 1) for _ in range(3))
        if form < 3:
            return compare(r.choice(list(COMPARISONS)), x, y)
        if form < 6:
            word, deciding = r.choice([("AND", False), ("OR", True)])
            return junction(f"({p.sql} {word} {q.sql})", deciding, [p, q])
        return r.choice(
            [
                strict(f"(NOT {p.sql})", None, operator.not_, p),
                compare("<", p, q),
                Expr(f"({p.sql} IS NOT FALSE)", None, lambda row: p.value(row) is not False),
                Expr(f"({x.sql} IS NULL)", None, lambda row: x.value(row) is None),
                Expr(
                    f"({x.sql} IS DISTINCT FROM {y.sql})",
                    None,
                    lambda row: x.value(row) != y.value(row),
                ),
                junction(
                    f"({x.sql} BETWEEN {y.sql} AND {z.sql})",
                    False,
                    [compare(">=", x, y), compare("<=", x, z)],
                ),
                self.membership(x),
            ]
        )

    def expression(self):
        make = self.number if self.random.random() < 0.7 else self.boolean
        return make(self.random.randint(1, 3))


# ---- Running ----


def outcome(expr, row):
    try:
        return spell(expr.value(row), expr.type)
    except Failure as failure:
        return failure


def run(weir, types, rows, selected):
    columns = ", ".join(f"c{i} {type or 'BOOLEAN'}" for i, type in enumerate(types))
    script = f"""CREATE TABLE t ({columns})
        WITH ('connector' = 'filesystem', 'path' = 't.csv', 'format' = 'csv');
        SELECT {", ".join(f"CAST({sql} AS STRING)" for sql in selected)} FROM t;"""
    lines = [
        ",".join(spell(x, type) or "" for x, type in zip(row, types, strict=True)) for row in rows
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t.csv").write_text("\n".join(lines) + "\n")
        command = [weir, "run", "-", "--no-cache", "--format", "json"]
        return subprocess.run(
            command, input=script, cwd=folder, capture_output=True, text=True, check=False
        )


def problems(weir, seed):
    g = Generator(seed)
    exprs = [g.expression() for _ in range(EXPRESSIONS)]
    wanted = [[outcome(expr, row) for expr in exprs] for row in g.rows]

    def describe(expr, row):
        cells = [f"c{i} {t or 'BOOLEAN'} = {spell(row[i], t)}" for i, t in enumerate(g.types)]
        return f"{expr.sql}\n  at {', '.join(cells)}"

    safe = [[not isinstance(x, Failure) for x in results] for results in wanted]
    guarded = [f"CASE WHEN c{len(g.types) + i} THEN {e.sql} END" for i, e in enumerate(exprs)]
    rows = [row + flags for row, flags in zip(g.rows, safe, strict=True)]
    done = run(weir, g.types + [None] * EXPRESSIONS, rows, guarded)
    answers = [list(json.loads(line).values()) for line in done.stdout.splitlines()]
    if done.returncode or len(answers) != ROWS:
        yield f"exit {done.returncode} after {len(answers)} rows: {done.stderr[:2000]}"
        return

    failing = []
    for row, got_row, wanted_row in zip(g.rows, answers, wanted, strict=True):
        for expr, got, want in zip(exprs, got_row, wanted_row, strict=True):
            if isinstance(want, Failure):
                failing.append((expr, row, str(want)))
            elif got != want:
                yield f"got {got}, wanted {want} from {describe(expr, row)}"

    for expr, row, words in g.random.sample(failing, min(FAILURES, len(failing))):
        done = run(weir, g.types, [row], [expr.sql])
        if done.returncode != 1 or words not in done.stderr:
            yield f"got {done.stdout}{done.stderr}, wanted {words!r} from {describe(expr, row)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--queries", type=int, default=12)
    args = parser.parse_args()
    failed = 0
    for seed in range(args.seed, args.seed + args.queries):
        if problem := next(problems(args.weir.resolve(), seed), None):
            failed += 1
            print(f"seed {seed}: {problem}", flush=True)
    print(f"{args.queries - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
