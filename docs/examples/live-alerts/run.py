"""Runs job.sql between a Kafka broker and a MariaDB of its own, on made-up ticks, until Ctrl-C."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from tests.servers import HOST, Command, alerts, free_port, mortal
from tests.servers.databases import MariaDb
from tests.servers.kafka import Kafka

TICKS_A_SECOND = 1000  # gen-ticks makes one a millisecond, so their time keeps pace with the clock
SYMBOLS = 30


@contextmanager
def running(command: Command, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(mortal(command), start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def show_alerts(database: MariaDb, weir: "subprocess.Popen[bytes]") -> None:
    """The newest of each second's."""
    shown = None
    while weir.poll() is None:
        time.sleep(1)
        newest = "SELECT *, (SELECT COUNT(*) FROM alerts) FROM alerts ORDER BY 1 DESC LIMIT 1"
        for *row, count in database.sql(newest):
            if count != shown:
                shown, alert = count, alerts.alert_of(row)
                prices = " > ".join(f"{price:6.2f}" for price in alert[3:6])
                print(f"{count:>6} alerts, the last: {row[0]}  {alert.symbol}  {prices}  {row[6]}")
    sys.exit("weir has stopped")


def main() -> None:
    print("Starting Kafka and MariaDB")
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        kafka, database = stack.enter_context(Kafka()), stack.enter_context(MariaDb())
        kafka.create_topic("ticks", partitions=3)
        environment = {**os.environ, **alerts.prepare(kafka, database)}
        port = free_port()

        def start(*command: object, **options: Any) -> "subprocess.Popen[bytes]":
            return stack.enter_context(running(list(map(str, command)), **options))

        ticks = start("build/bench/gen-ticks", 10**12, SYMBOLS, 1, stdout=subprocess.PIPE)
        feed = ["build/bench/feed-ticks", kafka.address, "ticks", "avro", TICKS_A_SECOND]
        start(*feed, stdin=ticks.stdout, stdout=subprocess.DEVNULL)
        weir = start("build/bin/weir", "run", alerts.JOB, "--metrics", port, env=environment)
        print(f"Ticks:   topic ticks at {kafka.address}")
        print("Alerts: ", *database.client(), database.database)
        print(f"Metrics: http://{HOST}:{port}/metrics")
        print("The first alerts wait five seconds for the watermark. Ctrl-C ends it all.")
        show_alerts(database, weir)


if __name__ == "__main__":
    main()
