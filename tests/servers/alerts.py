"""The job in docs/examples/live-alerts: what it needs to run, and a model of what it finds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from tests.servers.databases import MariaDb
from tests.servers.kafka import Kafka

EXAMPLE = Path(__file__).resolve().parents[2] / "docs/examples/live-alerts"
JOB = EXAMPLE / "job.sql"


def prepare(kafka: Kafka, database: MariaDb) -> dict[str, str]:
    """Makes the table, and returns the job's environment variables."""
    database.sql((EXAMPLE / "mysql.sql").read_text())
    return {
        "KAFKA_BROKERS": kafka.address,
        "MYSQL_URL": database.url,
        "MYSQL_USER": database.user,
        "MYSQL_PASSWORD": database.password,
    }


def parse_time(text: str) -> datetime:
    return datetime.strptime(text if "." in text else f"{text}.0", "%Y-%m-%d %H:%M:%S.%f")


class Alert(NamedTuple):
    detected_at: datetime
    symbol: str
    began_at: datetime
    start_price: float
    bottom_price: float
    end_price: float
    severity: str


def alert_of(row: Iterable[Any]) -> Alert:
    detected, symbol, began, start, bottom, end, severity = row
    prices = float(start), float(bottom), float(end)
    return Alert(parse_time(detected), symbol, parse_time(began), *prices, severity)


def stored(database: MariaDb) -> list[Alert]:
    return sorted(map(alert_of, database.sql("SELECT * FROM alerts")))


def v_shapes(prices: list[float]) -> Iterator[tuple[int, int, int]]:
    """The places of each one's top, bottom and end. A row follows the end."""
    top = 0
    while top < len(prices):
        bottom = top
        while bottom + 1 < len(prices) and prices[bottom + 1] < prices[bottom]:
            bottom += 1
        end = bottom
        while end + 1 < len(prices) and prices[end + 1] > prices[end]:
            end += 1
        if bottom - top >= 2 and end - bottom >= 2 and end + 1 < len(prices):
            yield top, bottom, end
        top = max(end, top + 1)


def expected(lines: Iterable[str]) -> list[Alert]:
    """From gen-ticks' lines, in any order."""
    ticks = defaultdict(list)
    for line in lines:
        symbol, price, _, time = line.strip().split(",")
        ticks[symbol].append((time, float(price)))
    alerts = []
    for symbol, own in ticks.items():
        times, prices = zip(*sorted(own), strict=True)
        for top, bottom, end in v_shapes(list(prices)):
            if (gain := prices[end] / prices[top]) > 1:
                severity = "HIGH" if gain > 1.005 else "MEDIUM" if gain > 1.001 else "LOW"
                shape = prices[top], prices[bottom], prices[end]
                alerts.append(alert_of([times[end + 1], symbol, times[top], *shape, severity]))
    return sorted(alerts)
