"""Check and time the reading and writing of files, beside DuckDB and, for Avro, Flink."""

import argparse
import math
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.engines import JAVA, WORK, Weir, timed
from bench.report import plain, print_table, progress
from tests.harness.casefile import Row, parse_json
from tests.peers import duck, flink

CHECKED_ROWS = 20_000
SHORT_RUNS = 3
CSV_DIALECT = "header = false, auto_detect = false, quote = '\"', escape = '\"'"
IN_MEMORY = "/dev/shm"  # weir waits for the disk and DuckDB does not, so neither writes to one


@dataclass(frozen=True)
class Column:
    name: str
    sql_type: str
    duckdb_type: str
    value: str  # DuckDB's expression of the row's number, i, and a random number, h


def integer(name: str) -> Column:
    return Column(name, "BIGINT", "BIGINT", "h % (10 ** (1 + h % 7))::BIGINT")


def price(name: str) -> Column:
    return Column(name, "DOUBLE", "DOUBLE", "h % 100000 / 100")


def text(name: str, value: str) -> Column:
    return Column(name, "STRING", "VARCHAR", value)


SYMBOL = text("symbol", "'S' || h % 1000")
TIME = Column("ts", "TIMESTAMP(3)", "TIMESTAMP", "epoch_ms(1740787200000 + i)")
WORDS = "substr('the quick brown fox of Zürich jumps over a lazy dog in the old town', 1 + h % 23"
NOTE = text("note", f"""{WORDS}, 12) || ['', ', and', ' "so"'][1 + h % 11 // 5]""")
TICKS = (SYMBOL, price("price"), integer("volume"), TIME)


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    share: float  # of --rows, so that the files are of like size
    csv_options: str = ""


TICK_TABLE = Table("ticks", TICKS, 1)
QUOTED = Table("quoted", (*TICKS, NOTE), 1 / 2, ", FORCE_QUOTE *")
WIDE = Table(
    "wide",
    tuple(
        column
        for n in range(40)
        for column in (integer(f"n{n}"), price(f"p{n}"), text(f"s{n}", SYMBOL.value))
    ),
    1 / 20,
)
STRINGS = Table("strings", tuple(text(f"s{n}", f"{WORDS}, 5 + h % 40)") for n in range(8)), 1 / 5)
NESTED = Table(
    "nested",
    (
        integer("id"),
        Column(
            "buyer",
            "ROW<name STRING, age INT>",
            "STRUCT(name VARCHAR, age INT)",
            "{name: 'user' || h % 100000, age: h % 90}",
        ),
        Column("items", "ARRAY<INT>", "INT[]", "[n * 7 + h % 999 FOR n IN range(h % 6)]"),
    ),
    1 / 2,
)


@dataclass(frozen=True)
class Sample:
    """So many rows of a table in a format."""

    table: Table
    form: str
    rows: int
    codec: str = ""  # Avro's

    def declared(self, name: str, path: Path | str) -> str:
        columns = ", ".join(f"{column.name} {column.sql_type}" for column in self.table.columns)
        options = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = '{self.form}'"
        options += f", 'avro.codec' = '{self.codec}'" if self.codec else ""
        return f"CREATE TABLE {name} ({columns}) WITH ({options});"

    def duckdb_scan(self, path: Path) -> str:
        columns = ", ".join(f"{each.name}: '{each.duckdb_type}'" for each in self.table.columns)
        options = CSV_DIALECT if self.form == "csv" else "format = 'nd'"
        return f"read_{self.form}('{path}', {options}, columns = {{{columns}}})"

    def duckdb_copy(self, query: str, path: Path, csv_options: str = "") -> str:
        options = f", HEADER false{csv_options}" if self.form == "csv" else ""
        return f"COPY ({query}) TO '{path}' (FORMAT {self.form}{options})"

    def in_form(self, form: str) -> "Sample":
        return Sample(self.table, form, self.rows)


class Files:
    def __init__(self, weir: Weir) -> None:
        self.weir, self.duckdb = weir, duck.DuckDB()

    def run(self, script: str, *flags: str) -> tuple[float, bytes]:
        return timed(self.weir.command(script, *flags), env=self.weir.environment)

    def path(self, sample: Sample) -> Path:
        """DuckDB makes the files, but for Avro's, which it cannot write."""
        path = WORK / "files" / f"{sample.table.name}-{sample.rows}{sample.codec}.{sample.form}"
        if path.exists():
            return path
        path.parent.mkdir(parents=True, exist_ok=True)
        if sample.form == "avro":
            self.run(self.copying(sample, path))
            return path
        values = ", ".join(
            re.sub(r"\bh\b", f"(hash(i, {n}) >> 1)::BIGINT", f"({column.value})")
            + f"::{column.duckdb_type} AS {column.name}"
            for n, column in enumerate(sample.table.columns)
        )
        query = f"SELECT {values} FROM range({sample.rows}) AS r(i)"
        draft = path.with_name("partial")
        self.duckdb.run(sample.duckdb_copy(query, draft, sample.table.csv_options), WORK)
        return draft.rename(path)

    def declared(self, sample: Sample) -> str:
        return sample.declared("source", self.path(sample))

    def source_for(self, written: Sample) -> Sample:
        return written.in_form("json" if written.table == NESTED else "csv")

    def copying(self, sample: Sample, folder: Path) -> str:
        tables = self.declared(self.source_for(sample)) + sample.declared("sink", folder)
        return f"{tables} INSERT INTO sink SELECT * FROM source"

    def discarding(self, sample: Sample) -> str:
        sink = "CREATE TABLE sink WITH ('connector' = 'blackhole') LIKE source (EXCLUDING ALL);"
        return f"{self.declared(sample)} {sink} INSERT INTO sink SELECT * FROM source"

    def duckdb_rows(self, sample: Sample, path: Path) -> list[Row]:
        return [row for _, row in self.duckdb.run(f"FROM {sample.duckdb_scan(path)}", WORK).changes]

    def expect(self, sample: Sample, rows: Iterable[Row], verb: str) -> None:
        source = self.source_for(sample)
        theirs = self.duckdb_rows(source, self.path(source))
        if [list(map(plain, row)) for row in rows] != [list(map(plain, row)) for row in theirs]:
            sys.exit(f"{sample.table.name}.{sample.form}: weir {verb} other rows than DuckDB")

    def check_reading(self, sample: Sample) -> None:
        output = self.run(f"{self.declared(sample)} SELECT * FROM source", "--format=json")[1]
        objects = map(parse_json, output.decode().splitlines())
        self.expect(sample, (list(row.values()) for row in objects), "reads")

    def check_writing(self, sample: Sample) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.run(self.copying(sample, Path(folder)))
            self.expect(sample, self.duckdb_rows(sample, Path(folder, "part*")), "writes")

    def read_seconds(self, sample: Sample) -> float:
        return fastest(lambda: self.run(self.discarding(sample))[0])

    def reading(self, sample: Sample) -> tuple[float, float]:
        """weir's seconds, and the peer's."""
        ours = self.read_seconds(sample)
        if sample.form == "avro":
            with closing(flink.Flink(JAVA)) as peer:
                return ours, fastest(lambda: peer.run(self.discarding(sample), WORK).seconds)
        query = f"SELECT count(COLUMNS(*)) FROM {sample.duckdb_scan(self.path(sample))}"
        return ours, fastest(lambda: self.duckdb.seconds("SELECT 1", query, WORK))

    def writing(self, sample: Sample) -> tuple[float, float]:
        """DuckDB has the rows in memory. weir must read them, so the time of that is taken off."""
        source = self.source_for(sample)
        load = f"CREATE TABLE loaded AS FROM {source.duckdb_scan(self.path(source))}"
        with tempfile.TemporaryDirectory(dir=IN_MEMORY) as folder:
            copy = sample.duckdb_copy("FROM loaded", Path(folder, "out"))
            theirs = fastest(lambda: self.duckdb.seconds(load, copy, WORK))
        return fastest(partial(self.copy_once, sample)) - self.read_seconds(source), theirs

    def copy_once(self, sample: Sample) -> float:
        with tempfile.TemporaryDirectory(dir=IN_MEMORY) as folder:
            return self.run(self.copying(sample, Path(folder)))[0]


def fastest(seconds: Callable[[], float]) -> float:
    return min(seconds() for _ in range(SHORT_RUNS))


@dataclass(frozen=True)
class Trial:
    verb: str
    form: str
    table: Table
    lead: float  # the target
    codec: str = ""

    @property
    def name(self) -> str:
        return (
            f"{self.verb} {self.form}, {self.codec + ' codec' if self.codec else self.table.name}"
        )

    def sample(self, rows: int) -> Sample:
        return Sample(self.table, self.form, math.ceil(rows * self.table.share), self.codec)


TRIALS = [
    *(Trial("read", "csv", table, 4) for table in (QUOTED, WIDE, STRINGS)),
    *(Trial("read", "json", table, 3) for table in (TICK_TABLE, WIDE, STRINGS, NESTED)),
    *(Trial("read", "avro", TICK_TABLE, 20, codec) for codec in ("null", "snappy")),
    *(
        Trial("write", form, table, 3)
        for form in ("csv", "json")
        for table in (TICK_TABLE, STRINGS)
    ),
]


def measure(files: Files, trial: Trial, rows: int, rounds: int) -> list[str]:
    progress(trial.name)
    reads = trial.verb == "read"
    check = files.check_reading if reads else files.check_writing
    check(trial.sample(CHECKED_ROWS))
    sample = trial.sample(rows)
    times = [(files.reading if reads else files.writing)(sample) for _ in range(rounds)]
    ours, theirs = (min(each) for each in zip(*times, strict=True))
    return [
        trial.name,
        f"{sample.rows / ours / 1e6:.3g}",
        f"{sample.rows / theirs / 1e6:.3g} ({'Flink' if trial.form == 'avro' else 'DuckDB'})",
        f"{theirs / ours:.3g}",
        f"{trial.lead:g}",
        "yes" if theirs / ours >= trial.lead else "**no**",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench files", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the trials whose names hold all of these")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    trials = [trial for trial in TRIALS if all(word in trial.name for word in args.words)]
    with tempfile.TemporaryDirectory() as cache:
        files = Files(Weir(Path(cache)))
        rows = [measure(files, trial, args.rows, args.rounds) for trial in trials]
    print("Millions of rows a second, on one thread:\n")
    print_table(["trial", "weir", "peer", "times as fast", "at least", "met"], rows)


if __name__ == "__main__":
    main()
