"""Compares conversions in time zones with Python's zoneinfo, around changes of offset.

usage: time_zones.py WEIR [--all]
"""

import json
import random
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo, available_timezones

ZONES = [
    "Europe/Berlin",
    "Europe/Dublin",  # its daylight saving is negative
    "America/Sao_Paulo",  # skipped midnights
    "America/Nuuk",  # changes at a negative hour
    "Australia/Lord_Howe",  # by half an hour
    "Africa/Casablanca",  # listed far ahead
    "Pacific/Apia",  # skipped a day
    "Asia/Kathmandu",
    "Etc/GMT+5",
]
EPOCH = datetime(1970, 1, 1)
DAY = 86400
QUERY = """
SET 'table.local-time-zone' = '{zone}';
CREATE TABLE t (s BIGINT, wall TIMESTAMP(3), wall_as_instant TIMESTAMP_LTZ(3), instant TIMESTAMP(3),
                instant_as_instant TIMESTAMP_LTZ(3))
WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv');
SELECT i, CAST(CAST(i AS DATE) AS STRING), HOUR(i), DATE_FORMAT(i, 'HH:mm z'), instant,
       EXTRACT(EPOCH FROM FLOOR(i TO DAY)), EXTRACT(EPOCH FROM FLOOR(i TO MINUTE)),
       EXTRACT(EPOCH FROM CAST(wall AS TIMESTAMP_LTZ(3))), EXTRACT(EPOCH FROM wall_as_instant),
       UNIX_TIMESTAMP(CAST(wall AS STRING)), EXTRACT(EPOCH FROM instant_as_instant)
FROM (SELECT *, TO_TIMESTAMP_LTZ(s, 0) AS i FROM t);
"""


def seen(zone: ZoneInfo, second: int) -> datetime:
    return (EPOCH + timedelta(seconds=second)).replace(tzinfo=timezone.utc).astimezone(zone)


def instant(zone: ZoneInfo, wall: datetime) -> int:
    """With a fold of 0, zoneinfo resolves gaps and overlaps as java.time does."""
    return int(wall.replace(tzinfo=zone, fold=0).timestamp())


def changes(zone: ZoneInfo, year: int) -> list[int]:
    start = (datetime(year, 1, 1) - EPOCH).days * DAY
    found = [start]
    for low in range(start, start + 360 * DAY, 15 * DAY):
        high = low + 15 * DAY
        offset = seen(zone, low).utcoffset()
        if seen(zone, high).utcoffset() != offset:
            while high - low > 1:
                middle = (low + high) // 2
                same = seen(zone, middle).utcoffset() == offset
                low, high = (middle, high) if same else (low, middle)
            found.append(high)
    return found


def expected(zone: ZoneInfo, second: int, wall: datetime) -> list[object]:
    local = seen(zone, second)
    text = local.replace(tzinfo=None).isoformat(" ", "milliseconds")
    midnight = instant(zone, local.replace(hour=0, minute=0, second=0))
    shown = [text, text[:10], local.hour, local.strftime("%H:%M %Z"), text]
    return [*shown, midnight, second - local.second, *[instant(zone, wall)] * 3, second]


def check(weir: str, name: str, rng: random.Random) -> None:
    zone = ZoneInfo(name)
    years = [2, 1893, 1945, 2011, 2025, 2037, 2038, 2436, 2437, 2438, 9998]
    years += rng.sample(range(1900, 9999), 5)
    rows = [
        (change + step, seen(zone, change - 1).replace(tzinfo=None) + timedelta(seconds=step + 1))
        for year in years
        for change in changes(zone, year)
        for step in (-3601, -3600, -1800, -1, 0, 1799, 1800, 3599, 3600, rng.randrange(DAY))
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        for second, wall in rows:
            utc = (EPOCH + timedelta(seconds=second)).isoformat()
            file.write(f"{second},{wall},{wall},{utc}Z,{utc}+00:00\n")
        file.flush()
        sql = QUERY.format(zone=name, path=file.name)
        out = subprocess.check_output([weir, "run", "-e", sql, "--format=json"], text=True)
    for (second, wall), line in zip(rows, out.splitlines(), strict=True):
        got, wanted = list(json.loads(line).values()), expected(zone, second, wall)
        if got != wanted:
            sys.exit(f"{name} at {second} and {wall}:\n got    {got}\n wanted {wanted}")


def main() -> None:
    rng = random.Random(1)
    everywhere = sorted(available_timezones() - {"localtime", "GMT+0", "GMT-0"})
    for name in everywhere if "--all" in sys.argv else ZONES:
        check(sys.argv[1], name, rng)


if __name__ == "__main__":
    main()
