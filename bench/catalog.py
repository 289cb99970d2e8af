"""The benchmark's queries. To add one, write queries/NAME.sql and add a line to QUERIES.

A peer that needs other words for the same question reads queries/NAME.PEER.sql.
"""

from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).parent / "queries"


@dataclass(frozen=True)
class Query:
    name: str
    peers: tuple[str, ...]
    by_hand_limit: float | None = None  # the target: at most this many times by-hand's time
    stand_ins: dict[str, str] = field(default_factory=dict)  # another file that a peer runs
    open_end: str | None = None  # if this column is a symbol's last tick, a peer may lack the row
    leads: dict[str, float] = field(default_factory=dict)  # in place of LEAST_LEADS
    most_rows: dict[str, int] = field(default_factory=dict)  # for a peer that slows down with more
    many_keys: bool = True  # false if the result is far larger with more symbols

    @property
    def is_pattern(self) -> bool:
        return "MATCH_RECOGNIZE" in self.sql()

    def sql(self, engine: str = "weir") -> str:
        own = FOLDER / f"{self.stand_ins.get(engine, f'{self.name}.{engine}')}.sql"
        return (own if own.exists() else FOLDER / f"{self.name}.sql").read_text()


JVMS = ("flink", "trino")
ALL = ("duckdb", *JVMS)
LEAST_LEADS = {"duckdb": 6, "flink": 30, "trino": 50}  # the targets where by-hand is none
OTHERS, TRINO = ("duckdb", "flink"), ("trino",)

QUERIES = {
    query.name: query
    for query in [
        Query("vshape", ALL, 1.5, {"flink": "vshape-last"}, open_end="end_time"),
        Query("vshape-last", ALL, 2, {"duckdb": "vshape.duckdb"}),
        Query("burst", JVMS, 1.5),
        Query("breakout", JVMS, 4),
        Query("alternation", TRINO),
        Query("permute", TRINO),
        Query("all-rows", TRINO),
        Query("timeout", ()),
        Query("two-loops", TRINO, most_rows={"trino": 200_000}),
        Query("nested-loops", TRINO, most_rows={"trino": 200_000}),
        Query("late-count", TRINO, most_rows={"trino": 200_000}),
        Query("long-count", TRINO),
        Query("long-within", ()),
        Query("dedup-first", OTHERS),
        Query("dedup-last", OTHERS),
        Query("top3", OTHERS),
        Query("running-sum", OTHERS),
        Query("moving-average", OTHERS),
        Query("bars", OTHERS),
        Query("hop", OTHERS, many_keys=False),
        Query("follow", OTHERS, most_rows={"duckdb": 1_000_000}),
        Query("as-of", ("duckdb",), leads={"duckdb": 4}),
    ]
}
