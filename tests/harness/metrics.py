"""Ask a running weir, which was given --metrics=0, for its figures."""

import re
from collections.abc import Iterable
from contextlib import closing
from http.client import HTTPConnection


def read_address(errors: Iterable[str]) -> str:
    """From its standard error."""
    for line in errors:
        if found := re.search(r"metrics are at http://([^/]+)", line):
            return found[1]
    raise ConnectionError("weir ended without serving its metrics")


def page(address: str) -> str:
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()


def scrape(address: str) -> dict[str, float]:
    """Each metric, summed over the operators."""
    totals: dict[str, float] = {}
    for name, value in re.findall(r"^weir_(\w+).* (\S+)$", page(address), re.M):
        totals[name] = totals.get(name, 0) + float(value)
    return totals
