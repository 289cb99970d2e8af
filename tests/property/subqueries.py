"""Compares random subqueries with SQLite, over rows with NULLs and copies and over a changelog.

Every table has rows of (k STRING, a BIGINT, b BIGINT). Text between ‹ and › is for weir alone, and
text between « and » for SQLite, which has no ANY, ALL or LATERAL.
"""

import random
import re
import sqlite3
import subprocess
import sys
from collections import Counter

from tests.harness.seeds import check_seeds
from tests.property.compose import MODES, declare, fold, random_row, write_feed, write_rows

RELATIONS = ["=", "<>", "<", "<=", ">", ">="]
CALLS = ["COUNT(*)", "COUNT({})", "SUM({})", "MIN({})", "MAX({})", "COUNT(DISTINCT {})"]


class Writer:
    """`outer` lists the tables in sight, the nearest last."""

    def __init__(self, rng):
        self.rng = rng
        self.names = 0

    def maybe(self, chance):
        return self.rng.random() < chance

    def name(self):
        self.names += 1
        return f"t{self.names}"

    def table(self):
        table = self.rng.choice(["feed", "log", "log", "few"])
        if self.maybe(0.15):
            return f"(SELECT k, COALESCE(a, 0) AS a, COALESCE(b, 1) AS b FROM {table})"
        if self.maybe(0.1):
            return f"(SELECT x.k, x.a, y.b FROM {table} x LEFT JOIN few y ON x.b = y.a)"
        return table

    def column(self, table):
        return f"{table}.{self.rng.choice('ab')}"

    def link(self, own, outer):
        other = outer[-1] if self.maybe(0.8) else self.rng.choice(outer)
        x, y = self.column(own), self.column(other)
        return self.rng.choice(
            [f"{own}.k = {other}.k", f"{x} = {y}", f"{y} + 1 = {x} * 2"] * 2
            + [f"{x} < {y}", f"{y} > 0", f"({x} = {y} OR {y} IS NULL)"]
        )

    def rows(self, outer, links=(0, 1, 1, 2)):
        """A table's name, and the FROM and WHERE of a subquery."""
        own = self.name()
        terms = [self.link(own, outer) for _ in range(self.rng.choice(links))]
        if self.maybe(0.4):
            terms.append(f"{self.column(own)} > {self.rng.randint(-3, 4)}")
        if len(outer) < 3 and self.maybe(0.15):
            terms.append(self.test([*outer, own]))
        return own, f"FROM {self.table()} {own} WHERE {' AND '.join(terms) or 'TRUE'}"

    def item(self, own, outer):
        if len(outer) < 3 and self.maybe(0.07):
            return self.scalar([*outer, own])
        return self.column(own) + f" + {self.column(outer[-1])}" * self.maybe(0.15)

    def total(self, own, rows, outer):
        call = self.rng.choice(CALLS).format(self.column(own))
        having = " HAVING COUNT(*) <> 1" * self.maybe(0.2)
        less = f" - {self.column(outer[-1])}" * self.maybe(0.2)
        return f"SELECT {call}{less} AS v {rows}{having}"

    def top(self, own, rows, outer, count):
        order = f"{own}.a {self.rng.choice(['ASC', 'DESC'])}, {own}.b"
        return f"SELECT {self.item(own, outer)} AS v {rows} ORDER BY {order}, {own}.k LIMIT {count}"

    def values(self, outer):
        """A query of one column, v."""
        own, rows = self.rows(outer)
        plain = f"SELECT {self.item(own, outer)} AS v {rows}"
        form = self.rng.randrange(10)
        if form == 0:
            return self.total(own, rows, outer)
        if form == 1:
            return self.top(own, rows, outer, 2)
        if form == 2:
            return f"SELECT SUM({own}.a) AS v {rows} GROUP BY {own}.b HAVING COUNT(*) < 3"
        if form == 3:
            other, more = self.rows(outer)
            how = self.rng.choice(["UNION", "UNION ALL", "EXCEPT", "INTERSECT"])
            return f"{plain} {how} SELECT {other}.b {more}"
        return plain

    def scalar(self, outer):
        own, rows = self.rows(outer)
        form = self.rng.randrange(5)
        if form == 0:
            return f"({self.top(own, rows, outer, 1)})"
        if form == 1:  # one row in the end, but not on the way
            return f"(SELECT DISTINCT {own}.a {rows} AND {own}.a = (SELECT MAX(b) FROM feed))"
        return f"({self.total(own, rows, outer)})"

    def quantified(self, value, outer):
        relation, query = self.rng.choice(RELATIONS), self.values(outer)
        word, decides = self.rng.choice([("ANY", "TRUE"), ("SOME", "TRUE"), ("ALL", "FALSE")])
        some = f"EXISTS (SELECT 1 FROM ({query}) WHERE ({value} {relation} v) IS"
        spelt = f"CASE WHEN {some} {decides}) THEN {decides} WHEN {some} NULL) THEN NULL"
        return (
            f"‹({value} {relation} {word} ({for_weir(query)}))›"
            f"«{for_sqlite(spelt)} ELSE NOT {decides} END»"
        )

    def test(self, outer):
        value, negation = self.column(outer[-1]), "NOT " * self.maybe(0.5)
        form = self.rng.randrange(8)
        if form == 0:
            return f"{negation}EXISTS ({self.values(outer)})"
        if form == 1:
            own, rows = self.rows(outer)
            return f"({outer[-1]}.k, {value}) {negation}IN (SELECT {own}.k, {own}.b {rows})"
        if form == 2:
            return f"{value} {self.rng.choice(RELATIONS)} {self.scalar(outer)}"
        if form == 3:
            return f"{negation}({self.test(outer)} {self.rng.choice(['OR', 'AND'])} {value} > 1)"
        if form == 4:
            return negation + self.quantified(value, outer)
        return f"{value} {negation}IN ({self.values(outer)})"

    def number(self, outer):
        if self.maybe(0.4):
            return self.scalar(outer)
        return f"CASE {self.test(outer)} WHEN TRUE THEN 1 WHEN FALSE THEN 0 END"

    def lateral(self, table):
        own, rows = self.rows(["o"], links=(1, 2))
        query = self.total(own, rows, ["o"]) if self.maybe(0.5) else self.top(own, rows, ["o"], 1)
        mine, theirs = for_weir(query), for_sqlite(query)
        if self.maybe(0.5):
            return (
                f"SELECT o.k, o.a, ‹v›«({theirs})» AS b FROM {table} "
                f"‹LEFT JOIN LATERAL ({mine}) ON TRUE›"
            )
        return (
            f"SELECT o.k, o.a, ‹v›«({theirs})» AS b FROM {table} "
            f"‹, LATERAL ({mine})›«WHERE EXISTS ({theirs})»"
        )

    def query(self):
        table, o = f"{self.table()} o", ["o"]
        forms = [
            lambda: f"SELECT * FROM {table} WHERE {self.test(o)}",
            lambda: f"SELECT * FROM {table} WHERE {self.test(o)} AND b < 4 AND {self.test(o)}",
            lambda: f"SELECT k, a, {self.number(o)} AS b FROM {table}",
            lambda: f"SELECT k, {self.number(o)} AS a, {self.number(o)} AS b FROM {table}",
            lambda: f"SELECT k, a, b FROM {table} GROUP BY k, a, b HAVING {self.test(o)}",
            lambda: f"SELECT k, a, SUM({self.number(o)}) AS b FROM {table} GROUP BY k, a",
            lambda: f"SELECT o.k, o.a, f.b FROM {table} JOIN few f ON o.b = f.a AND {self.test(o)}",
            lambda: self.lateral(table),
        ]
        return self.rng.choice(forms)()


def for_weir(sql):
    return re.sub("«.*?»|[‹›]", "", sql)


def for_sqlite(sql):
    return re.sub("‹.*?›|[«»]", "", sql)


def check(weir, seed, folder):
    rng = random.Random(seed)
    tables = {"feed": write_feed(rng, folder / "feed.debezium-json")}
    tables["log"] = [random_row(rng) for _ in range(rng.choice([8, 40]))]
    tables["few"] = [random_row(rng) for _ in range(rng.choice([0, 2, 5]))]
    peer = sqlite3.connect(":memory:")
    for name, rows in tables.items():
        write_rows(rows, folder / f"{name}.json")
        peer.execute(f"CREATE TABLE {name} (k TEXT, a INT, b INT)")
        peer.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", rows)
    both = Writer(rng).query()
    sql, wanted = for_weir(both), Counter(peer.execute(for_sqlite(both)))
    for mode in [rng.choice(MODES[:3]), *MODES[3:]]:
        feed = "json" if mode.endswith("=batch") else "debezium-json"
        script = declare("feed", feed) + declare("log", "json") + declare("few", "json") + sql
        (folder / "query.sql").write_text(script)
        command = [weir, "run", "query.sql", "--format", "json", *mode.split()]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        got = fold(run.stdout)
        if run.returncode or got is None:
            return f"{mode}: status {run.returncode} {run.stderr or 'or a wrong change'}\n{sql}"
        if got != wanted:
            return f"{mode}: extra {got - wanted}, lacks {wanted - got}\n{sql}"
    return None


if __name__ == "__main__":
    sys.exit(check_seeds(check, __doc__, "--queries"))
