"""Keeps servers running until it is stopped: /usr/bin/python3 -m tests.servers kafka mariadb"""

import argparse
import os
import shlex
import signal
from contextlib import ExitStack

from tests.servers.databases import MariaDb, Postgres
from tests.servers.kafka import Kafka


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("servers", nargs="+", choices=["kafka", "mariadb", "postgres"])
    with ExitStack() as stack:
        for name in parser.parse_args().servers:
            if name == "kafka":
                kafka = stack.enter_context(Kafka({"auto.create.topics.enable": "true"}))
                print(f"kafka: {kafka.address}")
                continue
            server = stack.enter_context(MariaDb() if name == "mariadb" else Postgres())
            print(f"{name}: {server.url}, user {server.user}, password {server.password}")
            print(f"  {shlex.join(map(str, server.client()))}")
        print(f"Stop with Ctrl-C or kill {os.getpid()}", flush=True)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        signal.sigwait({signal.SIGINT, signal.SIGTERM})


main()
