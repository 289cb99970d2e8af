"""The worked pipeline in docs/examples, beside the same steps done by hand."""

import random
import unittest
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path

from tests.integration.workspace import Workspace

SCRIPT = (Path(__file__).parents[2] / "docs/examples/two-time-frames.sql").read_text()
MINUTE = 60_000


def spell(milliseconds):
    time = datetime(2025, 3, 3, 9) + timedelta(milliseconds=milliseconds)
    return time.isoformat(" ", "milliseconds")


def bars(ticks, size):
    """Each is its last millisecond, and its prices in order."""
    slots = groupby(ticks, lambda tick: tick[0] // size)
    return [((slot + 1) * size - 1, [price for _, price in inside]) for slot, inside in slots]


def entries(ticks):
    slow = [(time, prices[-1]) for time, prices in bars(ticks, 5 * MINUTE)]
    trends = [
        (time, c > b)
        for (_, a), (_, b), (time, c) in zip(slow, slow[1:], slow[2:], strict=False)
        if a < b < c or a > b > c
    ]
    dips = []
    for time, prices in bars(ticks, MINUTE):
        is_up = ([False] + [up for known, up in trends if known <= time])[-1]
        if is_up and prices[-1] < prices[0]:
            dips.append(prices)
            continue
        if is_up and dips and prices[-1] > max(dips[-1]):
            yield [spell(time), prices[-1], min(map(min, dips))]
        dips = []


class TwoTimeFrames(Workspace):
    def test_it_finds_the_entries(self):
        rng = random.Random(1)
        ticks = {symbol: [(0, 1000)] for symbol in ("ASH", "ELM", "OAK")}
        for time in range(1, 900 * MINUTE, 3001):
            own = ticks[rng.choice(sorted(ticks))]
            own.append((time, own[-1][1] + rng.randint(-3, 3)))
        arrivals = sorted(
            (time + rng.randrange(4900), f"{symbol},{price},1,{spell(time)}\n")
            for symbol, own in ticks.items()
            for time, price in own
        )
        self.write("ticks.csv", "".join(line for _, line in arrivals))
        wanted = [[symbol, *entry] for symbol, own in ticks.items() for entry in entries(own)]
        self.assertGreater(len(wanted), 20)
        self.assertCountEqual(self.rows(SCRIPT), wanted)


if __name__ == "__main__":
    unittest.main()
