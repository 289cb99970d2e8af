"""Compares windows with a model that labels one row at a time, and closes windows by comparison.

It draws the kind of window, its lengths and offset, the precision and zone of the time, how far out
of order rows come, and a query. The result must also be the same, row for row, at each batch size
and when the query is restored from a snapshot before each batch.
"""

import json
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from tests.harness.restores import differs_if_restored
from tests.harness.seeds import check_seeds

EPOCH = datetime(1970, 1, 1)
LONG = "a name that is too long to lie inline"
CLOCK_CHANGES = [  # in seconds since 1970
    ("America/New_York", 1741503600),
    ("America/New_York", 1762063200),
    ("Australia/Lord_Howe", 1743865200),
    ("Asia/Kolkata", 1700000000),
]


@dataclass(frozen=True)
class Clock:
    digits: int
    zone: str | None = None
    change: int = 0  # the only instant nearby at which the zone's offset may change

    @property
    def second(self):
        return 10**self.digits

    def wall(self, time):
        return time + (offset_at(self.zone, time // self.second) * self.second if self.zone else 0)

    def least_wall(self, time):
        """The earliest that the wall clock will show from `time` on."""
        return min(self.wall(time), self.wall(max(time, self.change * self.second)))

    def spell(self, ticks):
        seconds, fraction = divmod(ticks, self.second)
        return f"{EPOCH + timedelta(seconds=seconds)}.{fraction:0{self.digits}}"

    def interval(self, ticks):
        seconds, fraction = divmod(abs(ticks), self.second)
        return f"INTERVAL '{'-' * (ticks < 0)}{seconds}.{fraction:0{self.digits}}' SECOND"


@cache
def offset_at(zone, second):
    return int(datetime.fromtimestamp(second, ZoneInfo(zone)).utcoffset().total_seconds())


@dataclass(frozen=True)
class Window:
    kind: str
    size: int
    step: int
    offset: int

    def lengths(self, clock):
        lengths = [self.step, self.size] if self.kind in ("HOP", "CUMULATE") else [self.size]
        return ", ".join(map(clock.interval, lengths + [self.offset] * bool(self.offset)))

    def of(self, time):
        if self.kind == "CUMULATE":
            start = time - (time - self.offset) % self.size
            ends = range(start + self.size, time, -self.step)
            return [(start, end) for end in ends]
        last = time - (time - self.offset) % self.step
        return [(start, start + self.size) for start in range(last, time - self.size, -self.step)]


# ---- The model ----


def with_watermarks(rows, clock, delay):
    """Each row, and the time on the wall clock that its table had reached before it."""
    latest = {}
    for row in rows:
        before = latest.get(row["table"])
        reached = -(2**80) if None in (before, delay) else clock.least_wall(before - delay)
        latest[row["table"]] = row["t"] if before is None else max(before, row["t"])
        yield row, reached


def fixed_windows(timed, window, clock):
    windows, dropped = {}, 0
    for row, reached in timed:
        own = window.of(clock.wall(row["t"]))
        still_open = [bounds for bounds in own if bounds[1] > reached]
        dropped += bool(own) and not still_open
        for bounds in still_open:
            windows.setdefault(bounds, []).append(row)
    return list(windows.items()), dropped


def sessions(timed, gap, clock):
    by_key, dropped = {}, 0
    for row, reached in timed:
        own = by_key.setdefault(row["k"], [])
        time = clock.wall(row["t"])
        met = [s for s in own if s[0][1] >= max(time, reached) and s[0][0] <= time + gap]
        start = min([time] + [s[0][0] for s in met])
        end = max([time + gap] + [s[0][1] for s in met])
        if end < reached:
            dropped += 1
            continue
        rows = sorted([row, *(r for s in met for r in s[1])], key=lambda r: r["id"])
        own[:] = [s for s in own if not any(s is m for m in met)] + [((start, end), rows)]
    return [session for own in by_key.values() for session in own], dropped


def standing(rows):
    gone = {row["undoes"] for row in rows if "undoes" in row}
    return [row for row in rows if "undoes" not in row and row["id"] not in gone]


def by_key(rows):
    groups = {}
    for row in rows:
        groups.setdefault(row["k"], []).append(row)
    return groups.items()


def known(rows, column="v"):
    return [row[column] for row in rows if row[column] is not None]


MERGED = {
    "COUNT(*)": len,
    "SUM(v)": lambda rows: sum(known(rows)) if known(rows) else None,
    "MIN(v)": lambda rows: min(known(rows), default=None),
    "MAX(s)": lambda rows: max(known(rows, "s"), default=None),
    "COUNT(v) FILTER (WHERE v > 4)": lambda rows: sum(v > 4 for v in known(rows)),
    "MIN_BY(s, id % 3)": lambda rows: min(rows, key=lambda row: row["id"] % 3)["s"],
    "LAST_VALUE(s)": lambda rows: (known(rows, "s") or [None])[-1],
    "FIRST_VALUE(v)": lambda rows: (known(rows) or [None])[0],
}
COVERED = {
    "COUNT(DISTINCT v)": lambda rows: len(set(known(rows))),
    "COUNT(DISTINCT s)": lambda rows: len(set(known(rows, "s"))),
    "COUNT(DISTINCT v) FILTER (WHERE id % 3 = 0)": lambda rows: len(
        set(known(row for row in rows if row["id"] % 3 == 0))
    ),
}
LABELLED = {
    "SUM(DISTINCT v)": lambda rows: sum(set(known(rows))) if known(rows) else None,
    "LISTAGG(CAST(v AS STRING))": lambda rows: ",".join(map(str, known(rows))) or None,
}
HEED_ARRIVAL = ("MIN_BY", "FIRST_VALUE", "LAST_VALUE", "LISTAGG")


# ---- Queries: each gives its text, and its rows for those of one window ----


def aggregate(rng, source, where, keeps_order, older_form=None):
    calls = {**MERGED, **(LABELLED if rng.random() < 0.3 else {})}
    usable = [call for call in calls if keeps_order or not call.startswith(HEED_ARRIVAL)]
    chosen = rng.sample(usable, rng.randint(0, 4))
    calls |= COVERED
    chosen += rng.sample(list(COVERED), rng.choice([0, 0, 1, 2]))
    columns = ", ".join(["k", *chosen])
    if older_form:
        kind, arguments = older_form
        sql = f"SELECT {kind}_START({arguments}), {kind}_END({arguments}), {columns} FROM events "
        sql += f"{where} GROUP BY k, {kind}({arguments})"
    else:
        sql = f"SELECT window_start, window_end, {columns} FROM {source} {where} "
        sql += "GROUP BY window_end, k, window_start"
    return sql, lambda rows: [[k, *(calls[c](own) for c in chosen)] for k, own in by_key(rows)]


def top(rng, source, where):
    most = rng.choice([1, 2, 20])
    sql = f"SELECT window_start, window_end, id, s FROM {source} {where} QUALIFY ROW_NUMBER() OVER "
    sql += f"(PARTITION BY window_start, window_end, k ORDER BY id % 7 DESC, id) <= {most}"
    return sql, lambda rows: [
        [row["id"], row["s"]]
        for _, own in by_key(rows)
        for row in sorted(own, key=lambda row: (-(row["id"] % 7), row["id"]))[:most]
    ]


def labels(source):
    sql = f"SELECT window_start, window_end, id, s FROM {source}"
    return sql, lambda rows: [[row["id"], row["s"]] for row in rows]


def cascade(sql, results, clock, size):
    """Counts the results by their window_time. None of them may be late."""
    inner = sql.replace("SELECT ", "SELECT window_time AS at, ", 1)
    inner = inner.replace("GROUP BY ", "GROUP BY window_time, ")
    counts = {}
    for _, end, *_ in results:
        start = (end - 1) // size * size
        counts[start] = counts.get(start, 0) + 1
    sql = f"SELECT window_start, window_end, COUNT(*) FROM TUMBLE(({inner}), DESCRIPTOR(at), "
    sql += f"{clock.interval(size)}) GROUP BY window_start, window_end"
    return sql, [[start, start + size, count] for start, count in counts.items()]


# ---- Drawing ----


def draw_window(rng, unit):
    kind = rng.choice(["TUMBLE", "HOP", "HOP", "CUMULATE", "SESSION", "SESSION"])
    step = rng.choice([1, 2, 5]) * unit
    size = step * (rng.choice([1, 2, 3, 12]) if kind in ("HOP", "CUMULATE") else 1)
    offset = rng.choice([0, rng.randint(-size, size) // unit * unit]) * (kind != "SESSION")
    return Window(kind, size, step, offset)


def draw_rows(rng, start, unit, disorder, tables, retracts):
    count, keys = rng.choice([(12, 2), (300, 1), (300, 4), (2500, 30), (9000, 10**6)])
    pace = rng.choice([30, 200, 200]) / count
    rows, now, live = [], 0.0, []
    for number in range(count):
        now += rng.random() * 2 * pace + 500 * (rng.random() < 1 / count)
        time = start + (int(now) - rng.choice([0, rng.randint(0, disorder)])) * unit
        time += rng.choice([0, 0, -1, 1, rng.randrange(unit)])
        key = rng.randrange(keys)
        row = {
            "id": number,
            "t": time,
            "k": None if key == 1 else f"{LONG * (key % 2)}{key}",
            "v": rng.choice([None, *range(10)]),
            "s": rng.choice([None, "x", f"{LONG} {rng.randrange(100)}"]),
            "table": rng.randrange(tables),
        }
        if retracts and live and rng.random() < 0.3:
            old = live.pop(rng.randrange(max(len(live) - 5, 0), len(live)))
            row = {**old, "undoes": old["id"]}
        else:
            live.append(row)
        rows.append(row)
    return rows


def declare(rows, clock, delay, tables, retracts, folder):
    time = f"TIMESTAMP{'_LTZ' * bool(clock.zone)}({clock.digits})"
    watermark = "" if delay is None else f", WATERMARK FOR ts AS ts - {clock.interval(delay)}"
    script = f"SET 'table.local-time-zone' = '{clock.zone or 'UTC'}';\n"
    for table in range(tables):
        lines = []
        for row in (row for row in rows if row["table"] == table):
            record = {**row, "ts": clock.spell(row["t"]) + "Z" * bool(clock.zone)}
            change = (
                {"before": record, "op": "d"} if "undoes" in row else {"after": record, "op": "c"}
            )
            lines.append(json.dumps(change if retracts else record) + "\n")
        (folder / f"t{table}").write_text("".join(lines))
        script += (
            f"CREATE TABLE t{table} (id INT, k STRING, v INT, s STRING, ts {time}{watermark}) WITH "
            f"('connector' = 'filesystem', 'path' = 't{table}', "
            f"'format' = '{'debezium-' * retracts}json');\n"
        )
    both = " UNION ALL ".join(f"SELECT * FROM t{table}" for table in range(tables))
    return f"{script}CREATE VIEW events AS {both};\n"


def draw_clock(rng):
    """Also gives a unit of time, and when the rows start."""
    digits = rng.choice([3, 3, 6, 9])
    if rng.random() < 0.3:
        clock = Clock(digits, *rng.choice(CLOCK_CHANGES))
        unit = rng.choice([120, 600]) * clock.second
        return clock, unit, clock.change * clock.second - 15 * unit
    clock = Clock(digits)
    unit = rng.choice([1, 250, clock.second, 60 * clock.second])
    return clock, unit, rng.choice([-20 * unit, 1700000000 * clock.second])


def draw(rng, folder, late_slices):
    """Gives a script, its rows, how many rows it drops, and whether its rows have one order."""
    clock, unit, start = draw_clock(rng)
    window = draw_window(rng, unit)
    form = rng.choice(["group", "group", "group", "older", "top", "labels"])
    form = "group" if form == "older" and window.kind == "CUMULATE" else form
    if window.kind == "HOP" and form != "group" and rng.random() < 0.5:
        window = Window("HOP", rng.randint(1, 12) * unit, window.step, window.offset)
    delay, disorder = rng.choice([None, 0, 0, unit, 3 * unit, 50 * unit]), rng.choice([0, 2, 2, 40])
    if late_slices:  # which chance alone seldom reaches
        window, form, delay, disorder = Window("HOP", 9 * unit, unit, 0), "group", unit, 14
    is_session = window.kind == "SESSION"
    retracts = form != "labels" and rng.random() < 0.15 and not (is_session and delay is None)
    tables = 1 if is_session or retracts else rng.choice([1, 1, 2])
    rows = draw_rows(rng, start, unit, disorder, tables, retracts)
    script = declare(rows, clock, delay, tables, retracts, folder)

    lengths = window.lengths(clock)
    source = (
        f"{window.kind}(TABLE events{' PARTITION BY k' * is_session}, DESCRIPTOR(ts), {lengths})"
    )
    filters = form != "labels" and not (is_session and form == "top") and rng.random() < 0.3
    where = "WHERE id % 4 > 0" * filters
    keeps_order = tables == 1 and not retracts and delay is not None
    if form in ("group", "older"):
        older_form = (window.kind, f"ts, {lengths}") if form == "older" else None
        sql, results_of = aggregate(rng, source, where, keeps_order, older_form)
    else:
        sql, results_of = top(rng, source, where) if form == "top" else labels(source)

    timed = with_watermarks(rows, clock, None if form == "labels" and not is_session else delay)
    timed = [(row, reached) for row, reached in timed if not filters or row["id"] % 4]
    windows, dropped = (
        sessions(timed, window.size, clock) if is_session else fixed_windows(timed, window, clock)
    )
    results = [[*bounds, *row] for bounds, own in windows for row in results_of(standing(own))]
    if form in ("group", "top") and not clock.zone and not is_session and rng.random() < 0.3:
        sql, results = cascade(sql, results, clock, 6 * unit)
    spelled = [[clock.spell(start), clock.spell(end), *rest] for start, end, *rest in results]
    return script + sql, spelled, dropped, tables == 1


def check(weir, seed, folder):
    rng = random.Random(seed)
    script, wanted, dropped, has_one_order = draw(rng, folder, seed % 5 == 0)
    (folder / "query.sql").write_text(script)
    outputs = set()
    for size in (1, rng.choice([3, 50]), 1024):
        command = [weir, "run", "query.sql", "--format", "json", "--set", f"weir.batch-size={size}"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        got = [list(json.loads(line).values()) for line in run.stdout.splitlines()]
        reported = sum(map(int, re.findall(r"dropped (\d+) late", run.stderr)))
        outputs.add(run.stdout)
        if run.returncode or sorted(map(repr, got)) != sorted(map(repr, wanted)):
            return f"batches of {size}: {run.stderr if run.returncode else 'wrong rows'}\n{script}"
        if reported != dropped:
            return f"batches of {size}: {reported} late rows, and not {dropped}\n{script}"
    if has_one_order and len(outputs) > 1:
        return f"the order of the rows depends on the size of batches\n{script}"
    problem = differs_if_restored([weir, "run", "query.sql", "--format=json"], folder, "t?")
    return problem and f"{problem}\n{script}"


if __name__ == "__main__":
    sys.exit(check_seeds(check, __doc__, "--queries"))
