"""Compare MATCH_RECOGNIZE with its model over every type of value, key and time, on each engine.

The model sees only the ranks 0 to 5. A type gives each rank a value, in ascending order.
"""

import random
import sys
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from tests.harness.match_model import END_OF_INPUT, Query, Row, Variable, matches
from tests.harness.random_match import (
    COMPARISONS,
    QUANTIFIERS,
    Expression,
    aggregate,
    compare,
    connect,
    constant,
    is_null,
    navigate,
    random_skip,
)
from tests.harness.seeds import check_seeds
from tests.peers import PeerError
from tests.property.fuzz_match import run_weir

LONG = "a text too long to be held in place "
HUGE = "0" * 30
VALUES = {  # each as CAST to STRING spells it
    "BOOLEAN": ["FALSE", "TRUE"],
    "TINYINT": ["-128", "-1", "0", "1", "100", "127"],
    "SMALLINT": ["-32768", "-256", "0", "255", "256", "32767"],
    "BIGINT": [str(n) for n in (-(2**63), -(2**32), 0, 2**32, 2**63 - 2, 2**63 - 1)],
    "DECIMAL(9, 2)": ["-9999999.99", "-0.01", "0.00", "0.01", "1.10", "9999999.99"],
    "DECIMAL(38, 2)": [
        f"-2{HUGE}.00",
        f"-1{HUGE}.00",
        "-0.01",
        "0.00",
        f"1{HUGE}.00",
        f"1{HUGE}.01",
    ],
    "FLOAT": ["-Infinity", "-1.5", "0.0", "0.1", "3.0E38", "Infinity"],
    "DOUBLE": ["-Infinity", "-1.5", "0.0", "0.1", "1.0E308", "Infinity"],
    "DATE": ["0001-01-01", "1969-12-31", "1970-01-01", "2024-02-29", "2024-03-01", "9999-12-31"],
    "TIME(3)": [f"{hour:02}:00:00.001" for hour in (0, 1, 11, 12, 22, 23)],
    "TIMESTAMP(9)": [f"19{year}-01-01 00:00:00.00000000{i}" for year in (69, 70) for i in range(3)],
    "STRING": ["", "a", LONG + "1", LONG + "2", "twelve bytes", "é"],
}
EPOCHS = [datetime(1969, 12, 31, 23, 59, 59), datetime(1900, 1, 1), datetime(2025, 1, 1)]
TICKS = {"SECOND": 0, "MILLISECOND": 3, "MICROSECOND": 6, "NANOSECOND": 9}
DELAY = 4


@dataclass
class Column:
    name: str
    type: str
    nullable: bool

    def random_rank(self, rng: random.Random) -> int | None:
        return (
            None if self.nullable and rng.random() < 0.1 else rng.randrange(len(VALUES[self.type]))
        )

    def spell(self, rank: int | None) -> str | None:
        return None if rank is None else VALUES[self.type][rank]

    def shown(self, value: Expression) -> Expression:
        return f"CAST({value[0]} AS STRING)", lambda r: self.spell(value[1](r))


def random_column(rng: random.Random, name: str) -> Column:
    return Column(name, rng.choice(list(VALUES)), rng.random() < 0.6)


def random_value(rng: random.Random, of: Column, names: list[str], steps: list[str]) -> Expression:
    variable = rng.choice([None, *names])
    how = rng.choice(["", "FIRST", "LAST", "MIN", "MAX", *steps])
    if how in ("MIN", "MAX"):
        return aggregate(how, variable, of.name)
    return navigate(
        how, variable, rng.choice([1, 2] if how in steps else [0, 0, 1, 5]) * bool(how), of.name
    )


def random_condition(
    rng: random.Random, of: Column, names: list[str], steps: list[str]
) -> Expression:
    """With no `names`, one that reads only rows at a known distance."""
    this, how, kind = navigate("", None, 0, of.name), rng.choice(list(COMPARISONS)), rng.random()
    if names and kind < 0.5:
        other = random_value(rng, of, names, steps)
        return connect(is_null(other), "OR", compare(this, how, other))
    if steps and kind < 0.7:
        return compare(this, how, navigate(rng.choice(steps), None, 1, of.name))
    rank = rng.randrange(len(VALUES[of.type]))
    return compare(this, how, (f"CAST('{of.spell(rank)}' AS {of.type})", constant(rank)[1]))


@dataclass
class Clock:
    epoch: datetime
    unit: str

    def spell(self, ticks: float, digits: int) -> str:
        """Tick 20 is a whole second, so that the rows lie on both sides of one."""
        seconds, nanoseconds = divmod((int(ticks) - 20) * 10 ** (9 - TICKS[self.unit]), 10**9)
        whole = self.epoch + timedelta(seconds=seconds + 1)
        return f"{whole}.{nanoseconds:09}"[: 19 + digits + bool(digits)]


def random_rows(rng: random.Random, keys: list[Column], values: list[Column]) -> list[Row]:
    rows: list[Row] = []
    for key in dict.fromkeys(tuple(k.random_rank(rng) for k in keys) for _ in range(30)):
        time = rng.randrange(20)
        for number in range(rng.randint(1, 40)):
            time += rng.choice([0, 1, 1, 1, 2, 3])
            rows.append(
                {"id": number, "ts": time}
                | {k.name: rank for k, rank in zip(keys, key, strict=True)}
                | {v.name: v.random_rank(rng) for v in values}
            )
    return sorted(rows, key=lambda r: r["ts"] + rng.random() * (DELAY - 1))


def random_pattern(rng: random.Random, values: list[Column], steps: list[str]) -> tuple[str, Query]:
    reads_match = rng.random() < 0.5
    while True:
        names = list("ABCD"[: rng.randint(1, 4)])
        pattern, words, defines = [], [], []
        for i, name in enumerate(names):
            text, least, most = rng.choice(QUANTIFIERS)
            reluctant = most > 1 and rng.random() < 0.2
            sql, meaning = random_condition(
                rng, rng.choice(values), names[: i + 1] * reads_match, steps
            )
            pattern.append(Variable(name, least, most, reluctant, meaning))
            words.append(name + text + "?" * reluctant)
            defines.append(f"{name} AS {sql}")
        if any(v.least for v in pattern):
            break
    skip, target = random_skip(rng, pattern)
    sql = f"AFTER MATCH SKIP {skip} {target or ''} PATTERN ({' '.join(words)}) {{within}} DEFINE {', '.join(defines)}"
    return sql, Query(pattern, skip, target, rng.choice([None, None, 3, 8]))


def check(weir: str, seed: int, folder: Path) -> str | None:
    """Return what went wrong."""
    rng = random.Random(seed)
    keys = [random_column(rng, f"k{i}") for i in range(rng.randint(0, 3))]
    values = [random_column(rng, f"v{i}") for i in range(rng.randint(1, 2))]
    steps = rng.choice([[], ["PREV"], ["PREV", "NEXT"]])
    clock = Clock(rng.choice(EPOCHS), rng.choice(list(TICKS)))
    digits = TICKS[clock.unit]
    pattern, query = random_pattern(rng, values, steps)
    rows = random_rows(rng, keys, values)

    names = [v.name for v in query.pattern]
    measures = [navigate("FIRST", None, 0, "id"), navigate("LAST", None, 0, "id")]
    measures += [v.shown(random_value(rng, v, names, steps)) for v in values * 2]
    listed = [f"{sql} AS m{i}" for i, (sql, _) in enumerate(measures)]
    results = [f"CAST({k.name} AS STRING)" for k in keys] + [f"m{i}" for i in range(len(measures))]
    timed = "NEXT" not in steps
    declared = [f"{c.name} {c.type}{' NOT NULL' * (not c.nullable)}" for c in keys + values]
    declared += ["id INT", f"ts TIMESTAMP({digits})"]
    declared += [f"WATERMARK FOR ts AS ts - INTERVAL '{DELAY}' {clock.unit}"] * (rng.random() < 0.7)
    within = f"WITHIN INTERVAL '{query.within}' {clock.unit}" if query.within else ""
    sql = f"""CREATE TABLE ev ({", ".join(declared)})
WITH ('connector' = 'filesystem', 'path' = 'ev.csv', 'format' = 'csv', 'csv.null-literal' = 'NULL');
SELECT {", ".join(results + ["CAST(emitted AS STRING)"] * timed)} FROM ev MATCH_RECOGNIZE (
  {"PARTITION BY " * bool(keys)}{", ".join(k.name for k in keys)} ORDER BY ts, id
  MEASURES {", ".join(listed)}, MATCH_ROWTIME(ts) AS emitted
  {pattern.replace("{within}", within)});
"""
    (folder / "query.sql").write_text(sql)
    with (folder / "ev.csv").open("w") as csv:
        for row in rows:
            fields = [
                "NULL" if row[c.name] is None else c.spell(row[c.name]) for c in keys + values
            ]
            print(*fields, row["id"], clock.spell(row["ts"], digits), sep=",", file=csv)

    partitions = defaultdict(list)
    for row in sorted(rows, key=lambda r: (r["ts"], r["id"])):
        partitions[tuple(k.spell(row[k.name]) for k in keys)].append(row)
    latest = max(row["ts"] for row in rows)
    wanted: list[list[Any]] = [
        [*key, *(meaning(match.reading) for _, meaning in measures)]
        + [clock.spell(latest if match.emitted == END_OF_INPUT else match.emitted.time, digits)]
        * timed
        for key, partition in partitions.items()
        for match in matches(query, partition)
    ]
    first = None
    for engine in ("auto", "nfa", "nfa-list"):
        try:
            got = run_weir(weir, [f"weir.match.engine={engine}"], folder)
        except PeerError as error:
            return f"{engine}: {error}\n{sql}"
        if sorted(got, key=str) != sorted(wanted, key=str):
            extra, missing = (
                [r for r in got if r not in wanted],
                [r for r in wanted if r not in got],
            )
            return f"{engine}: got {extra[:2]}, wanted {missing[:2]}\n{sql}"
        first = first or got
        if got != first:
            return f"{engine}: the rows are in another order than on the first engine\n{sql}"
    return None


if __name__ == "__main__":
    sys.exit(check_seeds(check, __doc__, "--patterns"))
