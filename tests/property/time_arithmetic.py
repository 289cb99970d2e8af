"""Compare casts and arithmetic on timestamps of every precision with a model in whole nanoseconds.

usage: time_arithmetic.py WEIR
"""

import json
import random
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

SECOND = 10**9
DAY = 86400 * SECOND
UNITS = {"MINUTE": 60 * SECOND, "HOUR": 3600 * SECOND, "DAY": DAY, "WEEK": 7 * DAY}


def cut(time, precision):
    return time - time % 10 ** (9 - precision)


def spell(time, precision):
    whole = datetime(1970, 1, 1) + timedelta(seconds=time // SECOND)
    return f"{whole}{'.' * bool(precision)}{f'{time % SECOND:09}'[:precision]}"


def toward_zero(a, b):
    return abs(a) // b * (1 if a > 0 else -1)


def checks(r, p, q):
    """Expressions on `a` and `b`, of precisions p and q, each with its text as a function of them."""
    digits = r.randint(1, 9)
    fraction = r.randrange(10**digits)
    interval = f"INTERVAL '-100.{fraction:0{digits}}' SECOND"
    length = -100 * SECOND - fraction * 10 ** (9 - digits)
    unit, size = r.choice(list(UNITS.items()))
    return {
        f"CAST(a AS TIMESTAMP({q}))": lambda a, b: spell(a, q),
        f"CAST(a AS TIME({q}))": lambda a, b: spell(a, q)[11:],
        "CAST(a AS DATE)": lambda a, b: spell(a, 0)[:10],
        f"CAST(CAST(a AS DATE) AS TIMESTAMP_LTZ({q}))": lambda a, b: spell(a - a % DAY, q),
        f"CAST(a AS TIMESTAMP({q})) <= b": lambda a, b: str(cut(a, q) <= b).upper(),
        "a < b": lambda a, b: str(a < b).upper(),
        "GREATEST(a, b)": lambda a, b: spell(max(a, b), max(p, q)),
        f"a + {interval}": lambda a, b: spell(a + length, max(p, digits)),
        f"a - 3 * {interval}": lambda a, b: spell(a - 3 * length, max(p, digits)),
        f"CAST(a AS TIME({p})) + {interval}": lambda a, b: spell(a + length, max(p, digits))[11:],
        "b + (a - b)": lambda a, b: spell(a, max(p, q)),
        f"TIMESTAMPADD({unit}, -5, a)": lambda a, b: spell(a - 5 * size, p),
        f"TIMESTAMPDIFF({unit}, a, b)": lambda a, b: str(toward_zero(b - a, size)),
    }


def problems(weir, seed):
    r = random.Random(seed)
    p, q = seed % 10, r.randrange(10)
    rows = []
    for _ in range(60):
        a = r.choice([-1, 1]) * r.randrange(10 ** r.randint(1, 18))
        b = a + r.choice([-1, 0, 1]) * r.randrange(10 ** r.randint(1, 16))
        rows.append((cut(a, p), cut(b, q)))
    wanted = checks(r, p, q)
    script = f"""CREATE TABLE t (a TIMESTAMP({p}), b TIMESTAMP({q}))
        WITH ('connector' = 'filesystem', 'path' = 't.csv', 'format' = 'csv');
        SELECT {", ".join(f"CAST({sql} AS STRING)" for sql in wanted)} FROM t;"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t.csv").write_text("".join(f"{spell(a, p)},{spell(b, q)}\n" for a, b in rows))
        command = [weir, "run", "-e", script, "--no-cache", "--format", "json"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        yield done.stderr
        return
    for (a, b), line in zip(rows, done.stdout.splitlines(), strict=True):
        for (sql, model), got in zip(wanted.items(), json.loads(line).values(), strict=True):
            if got != model(a, b):
                yield f"{sql} of {spell(a, p)}, {spell(b, q)}: got {got}, wanted {model(a, b)}"


def main():
    seeds, failed = range(20), 0
    for seed in seeds:
        if problem := next(problems(Path(sys.argv[1]).resolve(), seed), None):
            failed += 1
            print(f"seed {seed}: {problem}")
    print(f"{len(seeds) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
