"""The rules for dates, backlog, supersession, corrections and who is who."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drcore.clinical.advice import DEFAULT_POLICY
from drcore.clinical.corrections import changes
from drcore.clinical.dates import Backlog, backlog_of, counted_from, date_doubt
from drcore.clinical.decision import decide
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye, Header, Identity, identify, is_placeholder, is_same_person
from drcore.clinical.policy import Urgency
from drcore.clinical.reading import Reading
from drcore.clinical.report import ReportedPhotograph
from drcore.clinical.signing import signed_on
from drcore.clinical.supersession import supersedes
from drcore.clinical.visit import Evidence, Patient, Visit

FOUND = datetime(2024, 1, 31, 6, tzinfo=UTC)
TODAY = FOUND.date()
JO = Identity(patient_id="7", patient_name="Doe, Jo", taken_on=TODAY)
DAYS = st.dates(date(1985, 1, 1), date(2030, 1, 1))
OUTCOMES = st.sampled_from([Outcome.GRADED, Outcome.GRADED, Outcome.UNGRADABLE])
VIEW = st.tuples(st.sampled_from([*Eye, *Eye, None]), OUTCOMES, st.sampled_from(Grade))
VIEWS = st.lists(VIEW, min_size=1, max_size=4)
HEALTHY = [(eye, Outcome.GRADED, Grade.NONE) for eye in Eye]


def report(views, who=JO, reading=None):
    files = [
        Evidence(
            photograph=ReportedPhotograph(
                eye=eye, outcome=outcome, grade=grade, path="", digest=f"d{n}"
            ),
            identity=who,
            header=Header(),
            archive="",
            found_at=FOUND,
        )
        for n, (eye, outcome, grade) in enumerate(views)
    ]
    visit = Visit(
        id=1,
        reference=str(who.taken_on),
        key=None,
        patient=Patient(id=1),
        taken_on=None,
        found_on=TODAY,
        backlog=Backlog.NO,
    )
    return decide(visit, files, reading, DEFAULT_POLICY, birth_dates=set(), sent=False)


def agreed(views, **facts):
    unsigned = report(views)
    entered = Reading(grader="ann", signed_on=TODAY, eyes=tuple(unsigned.eye_grades), **facts)
    return report(views, reading=signed_on(unsigned, entered))


def earlier(views, who=JO):
    return report(views, replace(who, taken_on=date(2020, 5, 1)))


def sick(grade, eye=Eye.RIGHT):
    return [*HEALTHY, (eye, Outcome.GRADED, Grade(grade))]


@given(DAYS, st.none() | DAYS, st.none() | st.integers(-3, 3))
def test_a_trusted_date_is_a_possible_one(day, born, apart):
    study = None if apart is None else day + timedelta(days=apart)
    possible = date(1990, 1, 1) <= day <= TODAY and day >= (born or day) and abs(apart or 0) < 2
    trusted = not date_doubt(Identity(taken_on=day, birth_date=born), study, FOUND)
    assert trusted == (possible and f"{day:%Y-%m}" != "2000-01")


def test_tomorrow_is_trusted_once_it_has_begun_somewhere():
    tomorrow = Identity(taken_on=TODAY + timedelta(days=1))
    assert "future" in date_doubt(tomorrow, None, FOUND)
    assert not date_doubt(tomorrow, None, FOUND.replace(hour=22))


@given(st.none() | DAYS)
def test_time_never_counts_from_after_the_day_found(day):
    assert counted_from(day, TODAY) <= TODAY


@pytest.mark.parametrize(
    ("age", "first", "later"),
    [(None, "first sweep", ""), (30, "", ""), (31, "first sweep", ""), (180, "first sweep", ""),
     (181, "first sweep", "late")],
)  # fmt: skip
def test_what_is_backlog(age, first, later):
    day = age and TODAY - timedelta(days=age)
    assert [backlog_of(day, TODAY, first_sweep=each) for each in (True, False)] == [first, later]


@given(DAYS)
def test_a_later_sweep_never_holds_what_the_first_would_not(day):
    assert (
        backlog_of(day, TODAY, first_sweep=False).held
        <= backlog_of(day, TODAY, first_sweep=True).held
    )


@given(VIEWS, VIEWS)
def test_only_better_evidence_of_each_sick_eye_supersedes(before, after):
    old, new = earlier(before), report(after)
    assert not supersedes(old, new)
    if supersedes(new, old):
        seen = {eye for eye, outcome, _ in after if outcome is Outcome.GRADED}
        assert all(seen >= ({eye} if eye else set(Eye)) for eye, _, grade in before if grade >= 2)
        assert old.assessment.urgency <= max(new.assessment.urgency, Urgency.REFERRAL)


def test_the_sick_eye_alone_is_enough():
    assert supersedes(report(HEALTHY[:1]), earlier(sick(2)))
    assert not supersedes(report(HEALTHY[1:]), earlier(sick(2)))


def test_urgent_gives_way_to_urgent_or_to_a_grader_who_was_shown_it():
    old = earlier(sick(3))
    assert supersedes(report(sick(3)), old)
    assert supersedes(agreed(HEALTHY, visits_shown=(old.key,)), old)
    assert not supersedes(agreed(HEALTHY), old)
    assert not supersedes(agreed(HEALTHY, visits_shown=(old.key,)), earlier(sick(4)))


@pytest.mark.parametrize(
    "doubt", [{"patient_name": "Roe, Al"}, {"disputed": True}, {"date_doubt": "it is odd"}]
)
def test_a_doubt_on_either_side_supersedes_nothing(doubt):
    assert supersedes(report(HEALTHY), earlier(HEALTHY))
    assert not supersedes(report(HEALTHY, replace(JO, **doubt)), earlier(HEALTHY))
    assert not supersedes(report(HEALTHY), earlier(HEALTHY, replace(JO, **doubt)))


@given(VIEWS.filter(lambda views: all(eye for eye, *_ in views)))
def test_a_signature_that_agrees_is_no_correction(views):
    assert changes(report(views), agreed(views)) == []


@given(VIEWS, VIEWS)
def test_no_correction_means_the_same_urgency_date_and_eyes(one, other):
    told, now = report(one), report(other)
    if not changes(told, now):
        facts = [(each.assessment.urgency, each.due_on, each.eye_grades) for each in (told, now)]
        assert facts[0] == facts[1]


def test_a_digest_is_corrected_only_for_what_it_said():
    told, now = report(sick(2)), report(sick(2, Eye.LEFT))
    assert [each.topic for each in changes(told, now)] == ["Right eye", "Left eye"]
    assert changes(told, now, in_digest=True) == []


@pytest.mark.parametrize(
    "text",
    [
        "ANONYMOUS",
        "Anonymized",
        "anon",
        "0",
        "0000000",
        "TEST",
        "test patient",
        "N/A",
        "-",
        "NO_ID",
        "XXXX",
    ],
)
def test_a_placeholder_leaves_the_id_to_the_manifest(text):
    header = Header(identity=Identity(patient_id=text, patient_name="Anonymous"))
    assert identify("a", header, Identity(), Identity(), "") == Identity()
    assert identify("a", header, JO, Identity(), "") == JO


@given(st.from_regex(r"[A-Z]{0,6}-?0*[1-9][0-9]*", fullmatch=True))
def test_an_id_with_a_number_in_it_is_never_a_placeholder(text):
    assert not is_placeholder(text)


PEOPLE = st.builds(
    Identity,
    patient_id=st.sampled_from(["7", "8", "0"]),
    patient_name=st.sampled_from(["", "Doe", "JO DOE", "Roe, Al"]),
    birth_date=st.sampled_from([None, date(1950, 1, 1), date(1960, 1, 1)]),
)


@given(PEOPLE, PEOPLE)
def test_two_people_are_the_same_only_with_a_match_and_no_conflict(one, other):
    assert is_same_person(one, other) == is_same_person(other, one)
    if is_same_person(one, other):
        names = {each.patient_name.casefold() for each in (one, other)} - {""}
        assert len({one.birth_date, other.birth_date} - {None}) < 2
        assert len({"doe" in name for name in names}) < 2
        assert one.patient_id == other.patient_id != "0" or one.patient_name or one.birth_date
