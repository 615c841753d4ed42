"""What may be coded in a patient's record."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drcore.clinical.advice import DEFAULT_POLICY
from drcore.clinical.dates import Backlog
from drcore.clinical.decision import decide
from drcore.clinical.entries import Flag, eye_findings, fit_for_record, order_of, status_of
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye, Header, Identity
from drcore.clinical.report import ReportedPhotograph
from drcore.clinical.visit import Evidence, Patient, Visit
from tests.drcore.clinical.test_questions import FOUND, HEALTHY, JO, TODAY, agreed, report

RARELY = st.sampled_from([False, False, False, True])
PHOTOGRAPH = st.builds(
    ReportedPhotograph,
    eye=st.sampled_from([*Eye, *Eye, None]),
    outcome=st.sampled_from([Outcome.GRADED, Outcome.GRADED, Outcome.UNGRADABLE]),
    grade=st.sampled_from([Grade.NONE, Grade.NONE, *Grade]),
    path=st.just(""),
    digest=st.uuids().map(str),
    **dict.fromkeys(["unsure", "oedema", "other_disease", "macula_missing"], RARELY),
)


def file_of(photograph, who=JO, **header):
    return Evidence(
        photograph=photograph, identity=who, header=Header(**header), archive="", found_at=FOUND
    )


def decided(files):
    facts = {"key": None, "taken_on": None, "found_on": TODAY, "backlog": Backlog.NO}
    visit = Visit(id=1, reference="R", patient=Patient(id=1), **facts)
    return decide(visit, files, None, DEFAULT_POLICY, birth_dates=set(), sent=False)


@given(st.lists(PHOTOGRAPH, min_size=1, max_size=4))
def test_eye_is_coded_below_referral_only_when_it_was_seen_well_and_nothing_is_open(photographs):
    made = decided([file_of(each) for each in photographs])
    findings = eye_findings(made)
    assert [each.eye for each in findings][:2] == [*Eye]
    for finding in findings:
        if finding.flag is Flag.NORMAL or finding.grade in (Grade.NONE, Grade.MILD):
            maybe = [each for each in photographs if each.eye in (finding.eye, None)]
            assert any(each.shows_macula and each.eye == finding.eye for each in maybe)
            assert not any(each.unsure or each.oedema for each in maybe)
            assert max(each.grade for each in maybe) <= finding.grade
            assert not made.assessment.reasons


def test_healthy_eye_is_coded_beside_a_sick_one():
    made = report([(Eye.RIGHT, Outcome.GRADED, Grade.SEVERE), HEALTHY[1]])
    coded = [(each.grade, each.flag) for each in eye_findings(made)]
    assert coded == [(Grade.SEVERE, Flag.CRITICAL), (Grade.NONE, Flag.NORMAL)]


def test_status_follows_the_signature_and_never_goes_back_to_preliminary():
    well, signed = report(HEALTHY), agreed(HEALTHY)
    sick = report([(eye, Outcome.GRADED, Grade.SEVERE) for eye in Eye])
    histories = [(sick, [well]), (signed, [well]), (signed, [sick]), (sick, [signed])]
    statuses = [status_of(*each) for each in histories]
    assert statuses == ["preliminary", "final", "corrected", "corrected"]


@pytest.mark.parametrize(
    ("who", "fit"),
    [
        (JO, True),
        (replace(JO, date_doubt="it is before 1990"), True),
        (replace(JO, disputed=True), False),
        (replace(JO, patient_id="ANONYMOUS"), False),
        (Identity(), False),
    ],
)
def test_only_a_sure_identity_goes_into_a_record(who, fit):
    assert fit_for_record(report(HEALTHY, who)) is fit


def test_result_stays_in_its_first_study_and_takes_that_studys_spelling_of_the_id():
    photograph = report(HEALTHY).photographs[0]
    first = file_of(photograph, identity=JO, study="1")
    typed = replace(JO, patient_id="-7")
    second = file_of(photograph, replace(JO, typed_id="-7"), identity=typed, study="2")
    anothers = file_of(photograph, identity=replace(JO, patient_id="8"), study="3")
    before = order_of(decided([second]), [anothers, second], None)
    assert (before.study, before.patient_id) == ("2", "-7")
    assert order_of(decided([first]), [first, second], before) == before
