"""Check and time state that is ten times the memory limit, beside Flink on RocksDB."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bench.engines import BUILD, JAVA, WORK, Flink, peak_megabytes
from bench.report import print_table, progress
from tests.peers import duck, flink

LIMIT, FLINK_MEMORY = 64, 512  # MiB
CHECKED_ROWS, CHECKED_LIMIT = 500_000, 4
ROCKSDB = "--set=state.backend=rocksdb"

# DuckDB's expressions of a key's number below {n}, from two random numbers.
SHAPES = {
    "uniform": "h % {n}",
    "skewed": "if(g % 2 = 0, h % {n}, pow({n}, h % 1000000007 / 1000000007)::BIGINT)",
}


@dataclass(frozen=True)
class Query:
    name: str
    results: str
    sql: str
    rows: dict[str, int]  # for each shape, so that the state is ten times the limit
    flink_rows: int
    watermark: str = ""

    def script(self, path: Path, last: str = "INSERT INTO sink") -> str:
        return f"""
            CREATE TABLE events (name STRING, price INT, ts TIMESTAMP(3), now AS PROCTIME()
              {self.watermark}) WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv');
            CREATE TABLE sink ({self.results}) WITH ('connector' = 'blackhole');
            {last} {self.sql}"""


QUERIES = [
    Query(
        "dedup-first",
        "name STRING, price INT",
        """SELECT name, price FROM (
          SELECT *, ROW_NUMBER() OVER (PARTITION BY name ORDER BY now) AS n FROM events) WHERE n = 1""",
        {"uniform": 24_000_000, "skewed": 32_000_000},
        1_500_000,
    ),
    Query(
        "group-by",
        "name STRING, n BIGINT, total INT, most INT",
        "SELECT name, COUNT(*), SUM(price), MAX(price) FROM events GROUP BY name",
        {"uniform": 15_000_000, "skewed": 20_000_000},
        1_000_000,
    ),
    Query(
        "pattern",
        "name STRING, bottom INT, ts TIMESTAMP(3)",
        """SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY name ORDER BY ts
          MEASURES LAST(D.price) AS bottom, U.ts AS ts AFTER MATCH SKIP PAST LAST ROW
          PATTERN (S D U) DEFINE D AS price < S.price, U AS price > D.price)""",
        {"uniform": 9_000_000, "skewed": 12_000_000},
        20_000,
        ", WATERMARK FOR ts AS ts",
    ),
]


def events(shape: str, rows: int, keys: int) -> Path:
    path = WORK / "spill" / f"{shape}-{rows}-{keys}.csv"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name("partial")
        query = f"""SELECT 'u' || {SHAPES[shape].format(n=keys)}, g // 2 % 1000,
            epoch_ms(1740787200000 + i)
            FROM (SELECT i, hash(i, 1) AS h, hash(h, 2) AS g FROM range({rows}) AS r(i))"""
        with closing(duck.DuckDB()) as peer:
            peer.run(f"COPY ({query}) TO '{draft}' (FORMAT csv, HEADER false)", WORK)
        draft.rename(path)
    return path


class Run(NamedTuple):
    seconds: float
    megabytes: float


def compiled(script: str, folder: Path) -> Path:
    """An executable, so that LLVM's pages are not counted."""
    program = folder / "program"
    command: list[str | Path] = [BUILD / "bin/weir", "compile", "--emit=exe", "-o", program]
    subprocess.run([*command, "-e", script], check=True)
    return program


def spilling(limit: int, folder: Path) -> list[str]:
    return [ROCKSDB, f"--set=state.backend.rocksdb.localdir={folder}", f"--memory-limit={limit}m"]


def run(program: Path, *flags: str) -> Run:
    start = time.perf_counter()
    megabytes = peak_megabytes([program, *flags])
    return Run(time.perf_counter() - start, megabytes)


def check(query: Query, shape: str, folder: Path) -> None:
    program = compiled(query.script(events(shape, CHECKED_ROWS, CHECKED_ROWS), ""), folder)
    outputs = {
        subprocess.check_output([program, "--format=csv", "--changelog", *flags])
        for flags in ([], spilling(CHECKED_LIMIT, folder))
    }
    if len(outputs) != 1:
        sys.exit(f"{query.name}, {shape}: weir gives other rows when its state spills")


def flink_rate(peer: flink.Flink, query: Query, shape: str, folder: Path) -> float:
    """It takes only the first rows, and the time of a job with one row is taken off."""
    settings = f"""{Flink.TUNING} SET 'state.backend.type' = 'rocksdb';
        SET 'state.backend.rocksdb.localdir' = '{folder}';
        SET 'state.backend.rocksdb.memory.fixed-per-slot' = '{FLINK_MEMORY}m';"""
    idle, busy = (
        peer.run(settings + query.script(events(shape, rows, query.rows[shape])), WORK).seconds
        for rows in (1, query.flink_rows)
    )
    return query.flink_rows / (busy - idle)


def measure(peer: flink.Flink, query: Query, shape: str, rounds: int, folder: Path) -> list[str]:
    progress(f"{query.name}, {shape}")
    check(query, shape, folder)
    rows = query.rows[shape]
    program = compiled(query.script(events(shape, rows, rows)), folder)
    pairs = [(run(program), run(program, ROCKSDB)) for _ in range(rounds)]
    heap, fitting = (min(each) for each in zip(*pairs, strict=True))
    spilled = run(program, *spilling(LIMIT, folder))
    theirs = flink_rate(peer, query, shape, folder)
    return [
        f"{query.name}, {shape}",
        f"{heap.megabytes / LIMIT:.1f}",
        f"{rows / heap.seconds / 1e6:.3g}",
        f"{fitting.seconds / heap.seconds - 1:+.1%}",
        f"{rows / spilled.seconds / 1e6:.3g}",
        f"{spilled.megabytes / LIMIT:.2f}",
        f"{theirs / 1e6:.3g}",
        f"{rows / spilled.seconds / theirs:.3g}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench spill", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the trials whose names hold all of these")
    parser.add_argument("--rounds", type=int, default=3, help="of the runs whose state fits")
    args = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    with closing(flink.Flink(JAVA)) as peer, tempfile.TemporaryDirectory(dir=WORK) as folder:
        rows = [
            measure(peer, query, shape, args.rounds, Path(folder))
            for query in QUERIES
            for shape in SHAPES
            if all(word in f"{query.name} {shape}" for word in args.words)
        ]
    print(f"Rates are in millions of rows a second, and the limit is {LIMIT} MiB:\n")
    header = ["trial", "state / limit", "in memory", "cost of the backend", "spilling"]
    print_table([*header, "peak / limit", "Flink", "times as fast"], rows)


if __name__ == "__main__":
    main()
