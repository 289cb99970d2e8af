"""Compare weir, or Flink, with the model of MATCH_RECOGNIZE on random flat patterns.

Pattern number i depends only on seed + i, so `--seed THAT --patterns 1` repeats a failure.

weir must agree on everything, and also gets the patterns that Flink refuses or gets wrong.
Running Flink checks the model itself, and allows for four defects of Flink's:
  - it loses matches of a greedy variable followed only by optional ones, so it gets no such pattern;
  - it loses the matches that only the end of input releases;
  - where several readings of one start row were finished, it may take any of them;
  - its MATCH_ROWTIME() is right only where a row released the match.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from tests.harness.casefile import Case, parse_json, to_json, trim_fraction
from tests.harness.match_model import END_OF_INPUT, Match, Moment, Row, attempt, matches, resume_at
from tests.harness.random_match import SHAPES, Trial, random_trial
from tests.peers import PeerError
from tests.peers.flink import Flink

Table = list[list[Any]]


def flink_matches(
    trial: Trial, key: int, rows: list[Row], theirs: Table
) -> tuple[list[Match], bool]:
    """As `matches`, but where several readings of a start row were finished, take the one Flink took.

    Also says whether there was ever such a choice.
    """
    found: list[Match] = []
    start, clock, choice = 0, Moment(-math.inf), False
    while start < len(rows):
        finishes = list(attempt(trial.query, rows, start))
        clock = max(clock, finishes[0][0])
        ready = [
            Match(reading, clock) for moment, reading in finishes if reading and moment <= clock
        ]
        if not ready:
            start += 1
            continue
        choice |= clock != END_OF_INPUT and len({m.reading.names for m in ready}) > 1
        row = theirs[len(found)] if len(found) < len(theirs) else []
        found.append(next((m for m in ready if trial.output(key, m, 0)[:-1] == row[:-1]), ready[0]))
        start = resume_at(trial.query, found[-1].reading)
    return found, choice


def run_weir(weir: str, settings: list[str], folder: Path) -> Table:
    command = [weir, "run", "query.sql", "--format", "json"]
    command += [word for setting in settings for word in ("--set", setting)]
    try:
        run = subprocess.run(
            command,
            cwd=folder,
            capture_output=True,
            timeout=60,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
        )
        if run.returncode:
            raise PeerError(f"exit {run.returncode}: {run.stderr.strip()[:300]}")
        objects: list[Any] = [parse_json(line) for line in run.stdout.splitlines() if line]
        return [[value for name, value in o.items() if name != "_op"] for o in objects]
    except (subprocess.TimeoutExpired, ValueError, AttributeError) as error:
        raise PeerError(str(error)) from error


def judge(
    trial: Trial, answer: Table, flink: bool, tally: Counter[str]
) -> list[tuple[int, Table, Table]]:
    """Return (key, got, wanted) for each partition whose rows, or their order, differ."""
    got = defaultdict(list)
    for row in answer:
        got[row[0]].append([*row[:-1], trim_fraction(str(row[-1]))] if trial.rowtime else row)
    latest, wrong = max(row["ts"] for row in trial.arrivals), []
    for key, rows in trial.partitions().items():
        found, theirs = list(matches(trial.query, rows)), got.pop(key, [])
        if flink:
            chosen, choice = flink_matches(trial, key, rows, theirs)
            tally["choices"] += choice
            tally["other readings"] += chosen != found
            found = [m for m in chosen if m.emitted != END_OF_INPUT]
            tally["lost"] += len(chosen) - len(found)
        wanted = [trial.output(key, m, latest) for m in found]
        for match, ours, row in zip(found, wanted, theirs, strict=False):
            if flink and match.emitted.row < 0:
                tally["row times"] += 1
                row[-1] = ours[-1]
        tally.update(partitions=1, equal=int(theirs == wanted), matches=len(wanted))
        if theirs != wanted:
            wrong.append((key, theirs, wanted))
    return wrong + [(key, rows, []) for key, rows in got.items()]


def keep(trial: Trial, key: int, path: Path) -> None:
    rows = trial.partitions().get(key, [])
    wanted = [trial.output(key, m, rows[-1]["ts"]) for m in matches(trial.query, rows)]
    columns = (
        ["g INT"]
        + [
            f"m{i} {'BIGINT' if sql.startswith('COUNT') else 'INT'}"
            for i, (sql, _) in enumerate(trial.measures)
        ]
        + ["emitted TIMESTAMP(3)"] * trial.rowtime
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    Case(
        path,
        "Found by fuzz_match.py. The answer is that of match_model.py.",
        {"oracle": "rule", "expect": "append", "columns": " | ".join(columns)},
        {
            "query.sql": trial.sql,
            "ev.csv": trial.csv(key),
            "expected.jsonl": "".join(to_json(row) + "\n" for row in wanted),
        },
    ).write()


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("engine", help="the path of weir, or the word flink")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--patterns", type=int, default=100)
    parser.add_argument("--partitions", type=int, default=200)
    parser.add_argument("--shape", choices=SHAPES, default="short")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="write each failure there as a case"
    )
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for weir")
    args = parser.parse_args()
    peer = Flink() if args.engine == "flink" else None

    tally: Counter[str] = Counter()
    failed = 0
    for seed in range(args.seed, args.seed + args.patterns):
        trial = random_trial(seed, args.partitions, SHAPES[args.shape], extended=peer is None)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "query.sql").write_text(trial.sql)
            (folder / "ev.csv").write_text(trial.csv())
            try:
                answer = (
                    [row for _, row in peer.run(trial.sql, folder).changes]
                    if peer
                    else run_weir(str(Path(args.engine).resolve()), args.set, folder)
                )
            except PeerError as error:
                failed += 1
                print(f"seed {seed}: {error}\n{trial.sql}", flush=True)
                continue
        if wrong := judge(trial, answer, peer is not None, tally):
            failed += 1
            key, got, wanted = min(wrong, key=lambda w: len(trial.csv(w[0])))
            print(
                f"seed {seed}: {len(wrong)} partitions differ; the shortest:\n{trial.sql}{trial.csv(key)}"
                f"got    {to_json(got)}\nwanted {to_json(wanted)}\n",
                flush=True,
            )
            if args.keep:
                keep(trial, key, args.keep / f"fuzz-{seed}.txtar")
    print(
        f"{tally['equal']} of {tally['partitions']} partitions agree ({tally['matches']} matches)"
    )
    if peer:
        peer.close()
        print(
            f"allowed for: {tally['lost']} lost matches; {tally['other readings']} partitions with another reading "
            f"({tally['choices']} had a choice); {tally['row times']} row times"
        )
    print(f"{args.patterns - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
