"""Reference model of SQL:2016 row patterns: a plain backtracking matcher.

`first_way` tries the ways to match in the order of preference, and stops at the first that works.
"""

import itertools
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tests.harness.match_model import END_OF_INPUT, Moment, Reading, Row

sys.setrecursionlimit(100_000)


class TooSlow(Exception):
    """Backtracking can take exponential time."""


@dataclass(frozen=True)
class Pattern:
    kind: Literal["variable", "sequence", "choice", "permute", "repeat", "exclude", "^", "$"]
    parts: tuple["Pattern", ...] = ()
    name: str = ""
    least: int = 1
    most: float = 1
    reluctant: bool = False


class Taken(NamedTuple):
    """A row that a variable has taken, and those before it."""

    name: str
    hidden: bool
    before: "Taken | None"


def unwound(taken: Taken | None) -> list[Taken]:
    rows = []
    while taken:
        rows.append(taken)
        taken = taken.before
    return rows[::-1]


class Outcome(NamedTuple):
    decided: Moment
    match: list[Taken] | None
    timeout: list[Taken] | None  # the most preferred way that ran out of time, if there is no match


Then = Callable[[int, Taken | None], list[Taken] | None]


@dataclass
class Attempt:
    rows: Sequence[Row]
    start: int
    within: int | None
    fits: Callable[[int, Taken], bool]  # whether a row may be so taken
    steps_left: list[int]
    decided: Moment = Moment(-math.inf)
    timeouts: list[list[Taken]] = field(default_factory=list)

    def take(self, at: int, taken: Taken) -> bool:
        limit = END_OF_INPUT
        if self.within is not None:
            limit = Moment(self.rows[self.start]["ts"] + self.within)
        now = Moment(self.rows[at]["ts"], at) if at < len(self.rows) else END_OF_INPUT
        self.decided = max(self.decided, min(now, limit))
        if now >= limit and not self.timeouts:
            self.timeouts.append(unwound(taken.before))
        return now < limit and self.fits(at, taken)

    def first_way(
        self, pattern: Pattern, hidden: bool, then: Then, at: int, taken: Taken | None
    ) -> list[Taken] | None:
        self.steps_left[0] -= 1
        if self.steps_left[0] < 0:
            raise TooSlow
        parts = pattern.parts
        if pattern.kind == "variable":
            taken = Taken(pattern.name, hidden, taken)
            return then(at + 1, taken) if self.take(at, taken) else None
        if pattern.kind in ("^", "$"):
            return then(at, taken) if at == (0 if pattern.kind == "^" else len(self.rows)) else None
        if pattern.kind == "repeat":
            return self.repeat(pattern, hidden, then, 0, at, taken)
        if pattern.kind == "permute":
            parts = tuple(Pattern("sequence", order) for order in itertools.permutations(parts))
        if pattern.kind in ("choice", "permute"):
            for part in parts:
                if (found := self.first_way(part, hidden, then, at, taken)) is not None:
                    return found
            return None
        hidden |= pattern.kind == "exclude"
        for part in reversed(parts):
            then = self.step(part, hidden, then)
        return then(at, taken)

    def step(self, pattern: Pattern, hidden: bool, then: Then) -> Then:
        return lambda at, taken: self.first_way(pattern, hidden, then, at, taken)

    def repeat(
        self, pattern: Pattern, hidden: bool, then: Then, done: int, at: int, taken: Taken | None
    ) -> list[Taken] | None:
        def after_lap(end: int, more: Taken | None) -> list[Taken] | None:
            if end == at and pattern.most == math.inf and done + 1 >= pattern.least:
                return then(end, more)  # a loop ends after an iteration that takes no row
            return self.repeat(pattern, hidden, then, done + 1, end, more)

        ways = [self.step(pattern.parts[0], hidden, after_lap)] * (done < pattern.most)
        ways += [then] * (done >= pattern.least)
        for way in reversed(ways) if pattern.reluctant else ways:
            if (found := way(at, taken)) is not None:
                return found
        return None

    def run(self, pattern: Pattern) -> Outcome:
        match = self.first_way(pattern, False, lambda _, taken: unwound(taken), self.start, None)
        first = Moment(self.rows[self.start]["ts"], self.start)
        timed_out = match is None and self.within is not None and self.timeouts
        return Outcome(max(self.decided, first), match, self.timeouts[0] if timed_out else None)


@dataclass(frozen=True)
class Labelled(Reading):
    """A reading that also knows subsets, its match's number and the whole match."""

    subsets: Mapping[str, Sequence[str]]
    number: int | None
    whole: "Labelled | None" = None

    def places(self, variable: str | None = None) -> list[int]:
        members = self.subsets.get(variable or "", [variable])
        return [self.start + i for i, n in enumerate(self.names) if not variable or n in members]

    def label(self, variable: str | None, index: int, step: int = 0) -> str | None:
        """Of the row `step` rows from the variable's row `index`, which counts as Python's do."""
        places, names = self.places(variable), (self.whole or self).names
        at = places[index] + step - self.start if -len(places) <= index < len(places) else -1
        return names[at] if 0 <= at < len(names) else None


@dataclass(frozen=True)
class Clause:
    decide: Callable[[Sequence[Row], int, int], Outcome]  # from the rows, a start and its number
    subsets: Mapping[str, Sequence[str]]
    shows: str  # as after ONE ROW or ALL ROWS
    skip: str
    skip_variable: str | None


class Shown(NamedTuple):
    """A row of the result. An unmatched row has no reading."""

    row: Row
    reading: Labelled | None
    emitted: Moment


def resume_at(clause: Clause, match: Labelled) -> int | None:
    """None if the skip is an error."""
    if clause.skip == "TO NEXT ROW" or not match.names:
        return match.start + 1
    if clause.skip == "PAST LAST ROW":
        return match.start + len(match.names)
    places = match.places(clause.skip_variable) or [match.start]
    place = places[0 if clause.skip == "TO FIRST" else -1]
    return None if place == match.start else place


def results(clause: Clause, rows: Sequence[Row], last_time: float) -> list[Shown] | None:
    """The partition's rows in order, or None if a skip fails."""
    shown: list[Shown] = []
    start: int | None = 0
    covered, number, clock = 0, 1, Moment(-math.inf)

    def reading(start: int, taken: list[Taken], *more: Any) -> Labelled:
        return Labelled(rows, start, tuple(t.name for t in taken), clause.subsets, *more)

    while start is not None and start < len(rows):
        decided, match, timeout = clause.decide(rows, start, number)
        clock = max(clock, decided)
        if match is None:
            if timeout and "TIMEOUT" in clause.shows and decided.time <= last_time:
                shown.append(Shown(rows[start], reading(start, timeout, None), clock))
            if "UNMATCHED" in clause.shows and start >= covered:
                shown.append(Shown(rows[start], None, clock))
            start += 1
            continue
        whole = reading(start, match, number)
        if clause.shows.startswith("ONE") or not (match or "OMIT" in clause.shows):
            shown.append(Shown(rows[start], whole, clock))
        for i, taken in enumerate(match if clause.shows.startswith("ALL") else []):
            if not taken.hidden:
                so_far = reading(start, match[: i + 1], number, whole)
                shown.append(Shown(rows[start + i], so_far, clock))
        covered, number = max(covered, start + len(match)), number + 1
        start = resume_at(clause, whole)
    return None if start is None else shown
