"""Compare the counts of --stats, the rows, and the note on no match with the model of flat patterns."""

import re
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace

from tests.harness.casefile import parse_json
from tests.harness.match_model import Moment, attempt, matches, resume_at
from tests.harness.random_match import SHAPES, random_trial
from tests.harness.seeds import check_seeds
from tests.property.fuzz_match import judge

FOR_EVER = 10**9
COLUMNS = ("offered", "accepted", "died", "expired", "open", "waiting")


def follow(query, rows, start):
    """When the attempt is decided, its match, the variable that it had got to, and its tests."""
    tests, left = [], []

    def recorded(variable):
        def condition(reading):
            fits = variable.condition(reading)
            tests.append((start + len(reading.names) - 1, reading.names, bool(fits)))
            return fits

        return replace(variable, condition=condition)

    watched = replace(
        query, pattern=[recorded(v) for v in query.pattern], within=query.within or FOR_EVER
    )
    decided, match = next(attempt(watched, rows, start, left))
    if match or left:
        return decided, match, (match or left[0]).names[-1], tests
    names = next(names for at, names, _ in tests if at == decided.row)
    return decided, None, names[-2] if len(names) > 1 else None, tests


def count_partition(query, rows, end, counts):
    seen = defaultdict(set)
    resume, clock = 0, Moment(-FOR_EVER)
    for start in range(len(rows)):
        decided, match, place, tests = follow(query, rows, start)
        is_skipped = start < resume
        if not is_skipped:
            clock = max(clock, decided)
            resume = resume_at(query, match) if match else start + 1
        for at, names, fits in tests:
            if Moment(rows[at]["ts"], at) <= clock:
                seen["offered", names[-1]].add(at)
                seen["accepted", names[-1]].update([at] * fits)
        if not place:
            continue
        counts["began"] += 1
        if not match and decided.row >= 0 and decided <= clock:
            counts["died", place] += 1
        elif clock.time > end:
            counts["waiting" if match else "open", place] += 1
        elif is_skipped:
            counts["skipped"] += 1
        elif not match:
            counts["expired", place] += 1
    counts.update({name: len(places) for name, places in seen.items()})
    counts["matches"] += len(list(matches(query, rows)))


def read_counts(text):
    counts = Counter(
        {name: int(re.search(rf"(\d+) {name}", text)[1]) for name in ("began", "skipped")}
    )
    counts["matches"] = int(re.search(r"(\d+) match(es)?,", text)[1])
    for numbers, name in re.findall(r"^((?: +\d+){6})  (\w)$", text, re.M):
        counts.update({(c, name): int(n) for c, n in zip(COLUMNS, numbers.split(), strict=True)})
    return counts


def run(weir, folder, *flags):
    command = [weir, "run", "query.sql", "--format=json", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)


def check_note(weir, folder, trial, counts):
    took = [v.name for v in trial.query.pattern if counts["accepted", v.name]]
    phrase = f"{took[-1]} was the furthest|as far as {took[-1]}" if took else "no row fitted"
    for engine in ("auto", "nfa", "nfa-list"):
        note = run(weir, folder, f"--set=weir.match.engine={engine}").stderr
        if not re.search(phrase + "|WITHIN", note):
            return f"{engine} should say '{phrase}':\n{trial.sql}{note}"
    return None


def check(weir, seed, folder):
    trial = random_trial(seed, 40 if seed % 2 else 2, SHAPES["short"], extended=True)
    (folder / "query.sql").write_text(trial.sql)
    (folder / "ev.csv").write_text(trial.csv())
    result = run(weir, folder, "--stats", "--trace=0")
    rows = [list(parse_json(line).values()) for line in result.stdout.splitlines()]
    if result.returncode or judge(trial, rows, False, Counter()):
        return f"other rows:\n{trial.sql}{result.stderr}"
    if trial.query.within and not trial.rowtime:  # under NEXT, only a key's own rows tell the time
        return None

    wanted, got = Counter(), read_counts(result.stderr)
    end = max(row["ts"] for row in trial.arrivals)
    for partition in trial.partitions().values():
        count_partition(trial.query, partition, end, wanted)
    last = trial.query.pattern[-1]
    has_tail = last.greedy or not last.least  # where the model tests other rows than it must
    names = [n for n in wanted | got if not (has_tail and n[0] in ("offered", "accepted"))]
    if wrong := {name: (got[name], wanted[name]) for name in names if got[name] != wanted[name]}:
        return f"got and wanted {wrong}:\n{trial.sql}"
    return None if wanted["matches"] else check_note(weir, folder, trial, wanted)


if __name__ == "__main__":
    sys.exit(check_seeds(check, __doc__, "--patterns"))
