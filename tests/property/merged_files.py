"""Splits a table into files at random, and compares what weir reads with a heap's merge of them.

Where every file is in order, that is the sorted table. Otherwise each file's own watermark says
which of its rows are late."""

import datetime
import gzip
import heapq
import json
import random
import re
import subprocess
import sys

from tests.harness.seeds import check_seeds

DELAY = 3  # seconds
TIMES = (
    "ts TIMESTAMP(3)",
    "stamp STRING, ts AS CAST(stamp AS TIMESTAMP(3))",
    "seconds BIGINT, ts AS TO_TIMESTAMP_LTZ(seconds, 0)",
)
SQL = """CREATE TABLE t ({time}, id INT, note STRING, small TINYINT,
  name STRING METADATA FROM 'file.name', WATERMARK FOR ts AS ts - INTERVAL '{delay}' SECOND)
WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = '{format}',
  'scan.late-rows.path' = 'late');
SELECT id, note, small, name FROM t;
SELECT id FROM (SELECT id, ts FROM t ORDER BY ts);"""


def make_files(rng):
    """Lists of (second, id). Rows go to one file in runs, and files come and go."""
    count, run = rng.choice((2, 3, 7, 50)), rng.choice((1, 1, 10, 300))
    total, disorder = rng.choice((20, 3000, 12000)), rng.choice((0, 0, 0.02))
    drifts = rng.random() < 0.4
    files = [[] for _ in range(count)]
    second, chosen = -50, 0
    for number in range(total):
        second += rng.choice((0, 0, 1, 2))
        if rng.random() < 1 / run:
            near = number * count // total + rng.randrange(2)
            chosen = near % count if drifts else rng.randrange(count)
        files[chosen].append((second - (rng.random() < disorder) * rng.randrange(9), number))
    rng.shuffle(files)
    return files


def values_of(number):
    return [number, "note " * (number % 5) + str(number), number % 100 if number % 7 else None]


def spell(row, time, form):
    moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=row[0])
    values = [row[0] if "seconds" in time else str(moment), *values_of(row[1])]
    if form == "json":
        names = (time.split()[0], "id", "note", "small")
        return json.dumps(dict(zip(names, values, strict=True)))
    return ",".join("" if value is None else str(value) for value in values)


def merge(files):
    """(file, line, row, whether it is late), in the order of arrival."""
    marked = []
    for index, rows in enumerate(files):
        latest, lines = -1000, []
        for line, row in enumerate(rows, 1):
            lines.append((index, line, row, row[0] < latest - DELAY))
            latest = max(latest, row[0])
        marked.append(lines)
    return list(heapq.merge(*marked, key=lambda entry: entry[2][0]))


def check(weir, seed, folder):
    rng = random.Random(seed)
    files, time, form = make_files(rng), rng.choice(TIMES), rng.choice(("csv", "json"))
    names = [f"{index:02}{rng.choice(('', '.gz'))}" for index in range(len(files))]
    (folder / "in").mkdir()
    for name, rows in zip(names, files, strict=True):
        text = "".join(spell(row, time, form) + "\n" for row in rows).encode()
        (folder / "in" / name).write_bytes(gzip.compress(text, 1) if "." in name else text)
    sql = SQL.format(time=time, delay=DELAY, format=form)
    run = subprocess.run(
        [weir, "run", "--format", "json", "-e", sql], cwd=folder, capture_output=True, text=True
    )

    merged = merge(files)
    late = [entry for entry in merged if entry[3]]
    in_time = sorted((row for _, _, row, is_late in merged if not is_late), key=lambda row: row[0])
    expected = [[*values_of(row[1]), names[index]] for index, _, row, _ in merged]
    expected += [[number] for _, number in in_time]
    if [list(json.loads(line).values()) for line in run.stdout.splitlines()] != expected:
        return f"the rows differ: {run.stderr}"
    if (folder / "late").read_text().splitlines() != [spell(e[2], time, form) for e in late]:
        return "the late rows differ"
    report = rf"weir: in/{names[late[0][0]]}:{late[0][1]}: .* {len(late)} late" if late else "$"
    return None if re.match(report, run.stderr) else f"the report is wrong: {run.stderr}"


sys.exit(check_seeds(check, __doc__, "--tables"))
