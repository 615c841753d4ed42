"""Finds every study, although a PACS may cut an answer off and still say Success.

An answer is complete only if the PACS has given a longer one. Any other is asked for again in
parts: by date and then time, and also by patient ID, since a study may lack either.
"""

import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date

from scheduler.intake.pacs.client import MOST_ROWS, Answer, Level, Row
from scheduler.intake.pacs.pool import Pool
from scheduler.intake.pacs.studies import RETURNED, Study, studies_in
from scheduler.peers import PeerError

Span = tuple[int, int]
_ALL_DAYS = (date(1900, 1, 1).toordinal(), date(2099, 12, 31).toordinal())
_ALL_MINUTES = (0, 24 * 60)
_NOT_LITERAL = set("*?\\,")  # in a query, these are wildcards or part a list
_LONGEST_ID = 64
_SMALLEST_LIKELY_CAP = 5
_MOST_REFUSALS = 200  # of queries by time or ID; each damaged study costs a few dozen
CUT_OFF = (
    "cuts off its answers or refuses a query, however narrow by date, time and patient ID. "
    "Photographs may be missed. Raise its limit on results, or see its own log."
)


@dataclass(frozen=True, kw_only=True)
class Query:
    """Never by modality: Orthanc applies that after its cap, so the cut could not be seen."""

    days: Span | None = None
    minutes: Span | None = None
    patient: str = ""
    """An ID, or its start and a star."""

    @property
    def match(self) -> dict[str, str]:
        keys = {"PatientID": self.patient} if self.patient else {}
        if self.days:
            keys["StudyDate"] = "-".join(f"{date.fromordinal(each):%Y%m%d}" for each in self.days)
        if self.minutes:
            keys["StudyTime"] = "-".join(map(_clock, self.minutes))
        return keys

    @property
    def timed_by(self) -> str:
        """What a study needs for `by_time` to reach it."""
        return "StudyTime" if self.days else "StudyDate"

    def names(self, row: Row) -> bool:
        if self.patient.endswith("*"):
            return row["PatientID"].upper().startswith(self.patient[:-1].upper())
        return self.patient.upper() in ("", row["PatientID"].upper())

    def holds(self, row: Row) -> bool:
        ranges = {name: keys.split("-") for name, keys in self.match.items() if name != "PatientID"}
        within = all(first <= row[name] <= last for name, (first, last) in ranges.items())
        return within and self.names(row)

    def by_time(self) -> list["Query"]:
        """Two halves, the later first."""
        if self.patient:
            return []
        first, last = self.days or _ALL_DAYS
        if first < last:
            middle = (first + last) // 2
            return [Query(days=(middle + 1, last)), Query(days=(first, middle))]
        first, last = self.minutes or _ALL_MINUTES
        middle = (first + last) // 2
        # They share their boundary, so that no fraction of a second falls between them.
        halves = [(middle, last), (first, middle)] if first < middle else []
        return [replace(self, minutes=half) for half in halves]

    def by_patient(self, characters: set[str]) -> list["Query"]:
        if self.patient and not self.patient.endswith("*"):
            return []
        start = self.patient.removesuffix("*")
        longer = [f"{start}{each}*" for each in sorted(characters) if len(start) < _LONGEST_ID]
        return [replace(self, patient=each) for each in (start, *longer) if each]


class Pager:
    """One pass over a PACS. It gives each study once, the latest first."""

    def __init__(
        self, pacs: Pool, longest: int = 0, stopping: Callable[[], bool] = lambda: False
    ) -> None:
        self.pacs, self.stopping = pacs, stopping
        self.longest = longest
        """The most rows that this PACS has put in one answer."""
        self._seen: set[int] = set()
        self._characters = set(string.digits + string.ascii_uppercase)
        self._crowded_days: set[Span | None] = set()
        self._answered, self._refusals = False, 0
        self._out_of_reach = 0
        """The size of the largest answer that may hide what no narrower query finds."""

    def everything(self) -> Iterator[Study]:
        return self._studies(Query())

    def between(self, first: date, last: date) -> Iterator[Study]:
        if not self.longest:
            self._ask(Query())
        return self._studies(Query(days=(first.toordinal(), last.toordinal())))

    def saw(self, uid: str) -> bool:
        return hash(uid) in self._seen

    @property
    def found(self) -> int:
        return len(self._seen)

    @property
    def cap(self) -> int | None:
        """Known once the parts have held more than any whole."""
        return self.longest if self.found > self.longest else None

    @property
    def in_doubt(self) -> bool:
        return self._out_of_reach >= (1 if self.cap else _SMALLEST_LIKELY_CAP)

    def _studies(self, query: Query, answer: Answer | None = None) -> Iterator[Study]:
        if self.stopping():
            return
        answer = answer or self._ask(query)
        if answer.cut or len(answer.rows) >= max(2, self.longest):
            yield from self._in_parts(query, answer)
        for study in studies_in(answer.rows):
            if not self.saw(study.uid):
                self._seen.add(hash(study.uid))
                yield study

    def _in_parts(self, query: Query, answer: Answer) -> Iterator[Study]:
        rows, narrow = answer.rows, bool(query.patient or query.minutes)
        self._refusals += narrow and not rows
        if narrow and not self._answered:
            raise PeerError(
                f"{self.pacs.archive.name} refuses every query for studies ({answer.refusal}). "
                "Check the address, and that drscreen may query it."
            )
        # Some servers match an empty value to every query, and no narrowing shakes those off.
        blind = not rows and self._refusals < _MOST_REFUSALS
        for part in (by_time := query.by_time() if blind or any(map(query.holds, rows)) else []):
            yield from self._part(part, answer)
        # Of the whole PACS, for studies with no date, and of one day, for those with no time.
        several_days = by_time and query.days and query.days[0] < query.days[1]
        by_id = (blind or any(map(query.names, rows))) and not (several_days or query.minutes)
        # After the dates, which have shown the characters that IDs use here.
        for part in (by_patient := query.by_patient(self._characters) if by_id else []):
            yield from self._part(part, answer)
        if not (by_time or by_patient) and (not rows or self._is_dead_end(query, rows)):
            self._out_of_reach = max(self._out_of_reach, len(rows) or MOST_ROWS)
        if by_patient:
            strays = sum(not (row["PatientID"] or row[query.timed_by]) for row in rows)
            self._out_of_reach = max(self._out_of_reach, strays)

    def _part(self, part: Query, whole: Answer) -> Iterator[Study]:
        """A part that holds the whole answer is just as full, and need not be asked for."""
        start = part.patient.removesuffix("*")  # in this very case, which a PACS may heed
        rows = whole.rows
        as_full = rows and all(
            part.holds(row) and row["PatientID"].startswith(start) for row in rows
        )
        return self._studies(part, whole if as_full else None)

    def _is_dead_end(self, query: Query, rows: list[Row]) -> bool:
        """For a full answer that cannot be split: whether the other way of splitting fails too."""
        if query.minutes:
            self._crowded_days.add(query.days)
            return not all(row["PatientID"] for row in rows)
        if query.days in self._crowded_days:
            return True
        return not all(row[query.timed_by] and query.names(row) for row in rows)

    def _ask(self, query: Query) -> Answer:
        answer = self.pacs.find(Level.STUDY, query.match, RETURNED)
        self._answered |= bool(answer.rows) or not answer.refusal
        self.longest = max(self.longest, len(answer.rows))
        self._characters |= {
            each for row in answer.rows for each in row["PatientID"]
        } - _NOT_LITERAL
        return answer


def _clock(minute: int) -> str:
    return "{:02}{:02}00".format(*divmod(minute, 60)) if minute < _ALL_MINUTES[1] else "235959.999"
