"""Paging, against more caps and shapes of archive than a real server has time for."""

from datetime import date, timedelta
from fnmatch import fnmatchcase
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scheduler.intake.pacs.client import Answer
from scheduler.intake.pacs.paging import Pager
from scheduler.intake.pacs.studies import RETURNED
from scheduler.peers import PeerError


class Capped:
    archive = SimpleNamespace(name="PACS")

    def __init__(self, studies, cap, refuses=lambda match: False, empty_matches=False):
        self.empty_matches = empty_matches
        self.cap, self.refuses, self.queries = cap, refuses, 0
        names = ("StudyDate", "StudyTime", "PatientID", "StudyInstanceUID")
        self.rows = [
            dict.fromkeys(RETURNED, "") | dict(zip(names, (*facts, str(n)), strict=True))
            for n, facts in enumerate(studies)
        ]

    def find(self, level, match, returned):
        self.queries += 1
        if self.refuses(match):
            return Answer([], cut=True, refusal="status A700")
        rows = self.rows
        for name, wanted in match.items():
            rows = [row for row in rows if self.matches(row[name], wanted)]
        return Answer(rows[: self.cap])

    def matches(self, value, wanted):
        if not value:
            return self.empty_matches
        first, _, last = wanted.partition("-")
        return first <= value <= last if last else fnmatchcase(value, wanted)


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "20190101", "20240229", "20240301"]),
            st.sampled_from(["", "0930", "093000", "115959.9", "120000", "235959"]),
            st.text("01A", min_size=1, max_size=3),
        ),
        max_size=30,
        unique_by=lambda study: study[2],
    ),
    st.integers(2, 12),
    st.booleans(),
)
def test_every_study_is_found_once_whatever_the_cap(studies, cap, empty_matches):
    pager = Pager(Capped(studies, cap, empty_matches=empty_matches))
    assert sorted(int(study.uid) for study in pager.everything()) == list(range(len(studies)))
    assert not pager.in_doubt


@pytest.mark.parametrize(
    "hidden", [("", "", ""), ("", "", "ANON"), ("20240229", "", "ANON"), ("20240229", "0930", "")]
)
@pytest.mark.parametrize("empty_matches", [False, True])
def test_studies_that_no_query_can_tell_apart_are_a_doubt(hidden, empty_matches):
    pager = Pager(Capped([hidden] * 9, cap=6, empty_matches=empty_matches))
    assert len(list(pager.everything())) == 6
    assert pager.in_doubt


def test_recent_days_of_a_large_pacs_take_one_query():
    days = [date(2024, 1, 1) + timedelta(days=n) for n in range(100)]
    pacs = Capped([(f"{day:%Y%m%d}", "0930", f"P{day}") for day in days], cap=50)
    assert len(list(Pager(pacs, longest=50).between(days[-7], days[-1]))) == 7
    assert pacs.queries == 1


def test_refused_query_is_narrowed_and_then_is_an_error():
    studies = [("20240229", "0930", "P1")]
    assert len(list(Pager(Capped(studies, 9, refuses=lambda match: not match)).everything())) == 1
    pager = Pager(Capped(studies, 9, refuses=lambda match: "StudyDate" not in match))
    assert (len(list(pager.everything())), pager.in_doubt) == (1, True)
    pacs = Capped(studies, 9, refuses=lambda match: True)
    with pytest.raises(PeerError, match="A700"):
        list(Pager(pacs).everything())
    assert pacs.queries < 25
