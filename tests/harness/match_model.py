"""Reference model of MATCH_RECOGNIZE for flat patterns.

It is written to be read, not to be fast: `matches(query, rows)` answers for one whole partition.
The rows are already sorted by the ORDER BY keys, and `row["ts"]` is the event time as an integer.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Row = Mapping[str, Any]
Labels = tuple[
    int, ...
]  # for each row of a reading, the place in the pattern of the variable that took it


class SkipError(Exception):
    """SKIP TO FIRST/LAST named a variable without rows, or the first row of the match."""


class Moment(NamedTuple):
    """A point in a partition's history. An expiry comes before the rows that have its time."""

    time: float
    row: int = -1  # the row being read; -1 for a WITHIN expiry and for the end of input


END_OF_INPUT = Moment(math.inf)


@dataclass(frozen=True)
class Reading:
    """Consecutive rows from `start`, each given to a variable: all that DEFINE and MEASURES see.

    In DEFINE the row under test is the last one, already given to the variable being defined.
    `variable=None` is a column without a prefix and stands for every row of the reading.
    """

    rows: Sequence[Row]
    start: int
    names: tuple[str, ...]

    def places(self, variable: str | None = None) -> list[int]:
        return [self.start + i for i, name in enumerate(self.names) if variable in (None, name)]

    def first(self, variable: str | None, column: str, offset: int = 0) -> Any:
        places = self.places(variable)
        return self.rows[places[offset]][column] if offset < len(places) else None

    def last(self, variable: str | None, column: str, offset: int = 0) -> Any:
        """LAST(variable.column, offset). A plain `variable.column` is offset 0."""
        places = self.places(variable)
        return self.rows[places[-1 - offset]][column] if offset < len(places) else None

    def beside(self, variable: str | None, column: str, step: int) -> Any:
        """PREV (step < 0) and NEXT (step > 0): they move through the partition, matched or not."""
        places = self.places(variable)
        return (
            self.rows[places[-1] + step][column]
            if places and 0 <= places[-1] + step < len(self.rows)
            else None
        )

    def values(self, variable: str | None, column: str) -> list[Any]:
        """The input of an aggregate: NULLs are left out."""
        return [
            value
            for place in self.places(variable)
            if (value := self.rows[place][column]) is not None
        ]


@dataclass(frozen=True)
class Variable:
    """`A` is 1..1, `A?` 0..1, `A*` 0..inf, `A+` 1..inf, `A{n,}` n..inf, `A{,m}` 0..m."""

    name: str
    least: int = 1
    most: float = 1
    reluctant: bool = False
    condition: Callable[[Reading], bool | None] = lambda reading: (
        True
    )  # None (unknown) does not fit

    @property
    def greedy(self) -> bool:
        """`?` is not greedy: it is tried with the row and without it."""
        return not self.reluctant and self.least < self.most and self.most > 1


@dataclass(frozen=True)
class Query:
    pattern: Sequence[Variable]  # at least one variable has least > 0
    skip: Literal["TO NEXT ROW", "PAST LAST ROW", "TO FIRST", "TO LAST"] = "TO NEXT ROW"
    skip_variable: str | None = None
    within: int | None = None


class Match(NamedTuple):
    reading: Reading
    emitted: Moment  # its time is MATCH_ROWTIME()


def attempt(
    query: Query, rows: Sequence[Row], start: int, expired: list[Reading] | None = None
) -> Iterator[tuple[Moment, Reading | None]]:
    """Yield the readings from `start` as they finish, best first; then None, when no reading is left.

    Only the first item decides the attempt. The rest shows which other readings there were.
    `expired` gets the readings that were open when the time or the input ended.
    """
    pattern = query.pattern

    def reading(labels: Labels) -> Reading:
        return Reading(rows, start, tuple(pattern[place].name for place in labels))

    def ahead(labels: Labels) -> range:
        """The variable that took the last row and those after it."""
        return range(labels[-1] if labels else 0, len(pattern))

    def satisfied(labels: Labels) -> bool:
        return all(labels.count(place) >= pattern[place].least for place in ahead(labels))

    def hungry(labels: Labels) -> bool:
        return any(
            pattern[place].greedy and labels.count(place) < pattern[place].most
            for place in ahead(labels)
        )

    def offer(labels: Labels) -> Iterator[Labels]:
        """Offer the next row to each variable in turn. If it gets past the last, yield `labels` as it is."""
        for place in ahead(labels):
            variable, count = pattern[place], labels.count(place)
            fits = (count < variable.most or variable.greedy) and variable.condition(
                reading((*labels, place))
            )
            if fits and count < variable.most:
                yield (*labels, place)
            if count < variable.least:
                return
            # A greedy variable lets no fitting row past. If it is full, the reading dies here,
            # unless the pattern needs no further row.
            if fits and variable.greedy and (count < variable.most or not satisfied(labels)):
                return
        yield labels

    limit = END_OF_INPUT if query.within is None else Moment(rows[start]["ts"] + query.within)
    alive: list[Labels] = [()]
    for at in range(start, len(rows)):
        now = Moment(rows[at]["ts"], at)
        if now > limit:
            break
        offered, alive = alive, []
        for before in offered:
            for after in offer(before):
                if after == before or (satisfied(after) and not hungry(after)):
                    yield now, reading(after)
                if after != before:
                    alive.append(after)
        if not alive:
            yield now, None
            return
    if expired is not None and query.within is not None:
        expired += map(reading, alive)
    yield from (
        (limit, reading(labels)) for labels in alive if satisfied(labels)
    )  # a trailing greedy variable
    yield limit, None


def resume_at(query: Query, match: Reading) -> int:
    """The first row from which the next match may start."""
    if query.skip == "TO NEXT ROW":
        return match.start + 1
    if query.skip == "PAST LAST ROW":
        return match.start + len(match.names)
    places = match.places(query.skip_variable)
    if not places:
        raise SkipError(f"{query.skip_variable} has no row in the match")
    place = places[0] if query.skip == "TO FIRST" else places[-1]
    if place == match.start:
        raise SkipError("cannot skip to the first row of the match")
    return place


def matches(query: Query, rows: Sequence[Row]) -> Iterator[Match]:
    """The partition's matches in output order. A match waits until every earlier attempt is decided."""
    start, clock = 0, Moment(-math.inf)
    while start < len(rows):
        decided, winner = next(attempt(query, rows, start))
        clock = max(clock, decided)
        if winner is None:
            start += 1
        else:
            start = resume_at(query, winner)
            yield Match(winner, clock)
