from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drcore.clinical.advice import DEFAULT_POLICY, due_date
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye
from drcore.clinical.policy import Photograph, Urgency, assess

DAY = date(2024, 1, 31)


def good(eye, grade=0, unsure=False):
    return Photograph(eye=eye, outcome=Outcome.GRADED, grade=Grade(grade), unsure=unsure)


def poor(eye, grade=0, unsure=False):
    return Photograph(eye=eye, outcome=Outcome.UNGRADABLE, grade=Grade(grade), unsure=unsure)


def damaged(eye):
    return Photograph(eye=eye, outcome=Outcome.UNREADABLE)


def visit(*photographs, doubts=()):
    return assess(photographs, both_eyes=True, doubts=doubts)


@pytest.mark.parametrize(
    ("grade", "urgency", "due"),
    [
        (0, "routine", date(2025, 1, 31)),
        (1, "follow_up", date(2024, 7, 31)),
        (2, "referral", date(2024, 4, 30)),
        (3, "urgent", date(2024, 2, 28)),
        (4, "immediate", date(2024, 2, 7)),
    ],
)
def test_the_worse_eye_sets_urgency_and_due_date(grade, urgency, due):
    assessment = visit(good(Eye.LEFT), good(Eye.RIGHT, grade))
    assert (assessment.urgency.key, assessment.reasons, assessment.possible) == (urgency, (), False)
    assert due_date(assessment, DAY, DEFAULT_POLICY) == due


def test_blurred_proliferative_eye_is_still_immediate():
    assessment = visit(good(Eye.LEFT), poor(Eye.RIGHT, 4))
    assert assessment.words == "Possible immediate"
    assert due_date(assessment, DAY, DEFAULT_POLICY) == date(2024, 2, 7)


@pytest.mark.parametrize(
    "other", [[], [poor(Eye.RIGHT)], [damaged(Eye.RIGHT)], [good(None)], [good(Eye.RIGHT, 1, True)]]
)
def test_an_eye_that_was_not_cleared_needs_review(other):
    assert visit(good(Eye.LEFT), *other).urgency is Urgency.REVIEW


def test_two_unknown_eyes_are_not_two_eyes():
    assert visit(good(None), good(None)).urgency is Urgency.REVIEW


def test_a_poor_photograph_beside_a_good_one_is_no_reason_for_review():
    extra = (poor(Eye.LEFT, unsure=True), damaged(Eye.RIGHT))
    assert visit(good(Eye.LEFT), good(Eye.RIGHT), *extra).urgency is Urgency.ROUTINE


def test_no_id_is_not_doubt():
    assert assess([good(None)], both_eyes=False).urgency is Urgency.ROUTINE
    assert assess([poor(None)], both_eyes=False).urgency is Urgency.REVIEW


def test_a_review_reason_brings_a_referral_forward():
    assessment = visit(good(Eye.LEFT, 2))
    assert assessment.urgency is Urgency.REFERRAL
    assert due_date(assessment, DAY, DEFAULT_POLICY) == date(2024, 2, 28)


def seen_as(side, eye, grade=0):
    return replace(good(eye, grade), eye_seen=side)


@pytest.mark.parametrize(("grade", "urgency"), [(0, "referral"), (2, "referral"), (3, "urgent")])
def test_signs_of_oedema_give_at_least_a_referral(grade, urgency):
    swollen = replace(good(Eye.RIGHT, grade), oedema=True)
    assert visit(good(Eye.LEFT), swollen).urgency.key == urgency


def test_signs_of_oedema_in_a_poor_photograph_are_a_possible_referral():
    swollen = replace(poor(Eye.RIGHT), oedema=True)
    assert visit(good(Eye.LEFT), good(Eye.RIGHT), swollen).words == "Possible referral"


def test_another_disease_is_a_reason_for_review():
    assessment = visit(good(Eye.LEFT), replace(good(Eye.RIGHT), other_disease=True))
    assert assessment.urgency is Urgency.REVIEW
    assert "right eye may show something other" in assessment.reasons[0]


def test_an_eye_needs_its_macula_in_one_photograph():
    nasal = replace(good(Eye.RIGHT), macula_missing=True)
    assert visit(good(Eye.LEFT), nasal, good(Eye.RIGHT)).urgency is Urgency.ROUTINE
    assert "right eye shows its macula" in visit(good(Eye.LEFT), nasal).reasons[0]
    assert assess([nasal], both_eyes=False).reasons == ("The macula is not in view.",)


def test_an_inverting_camera_is_no_reason_for_review():
    swapped = seen_as(Eye.RIGHT, Eye.LEFT), seen_as(Eye.LEFT, Eye.RIGHT)
    assert visit(*swapped).urgency is Urgency.ROUTINE


def test_the_same_eye_twice_needs_review():
    assessment = visit(seen_as(Eye.RIGHT, Eye.LEFT), seen_as(Eye.RIGHT, Eye.RIGHT))
    assert assessment.reasons == ("The photographs of both eyes look like a right eye.",)


def test_a_referral_whose_side_the_picture_contradicts_needs_review():
    assessment = visit(seen_as(Eye.RIGHT, Eye.LEFT, 2), seen_as(Eye.LEFT, Eye.RIGHT))
    assert assessment.urgency is Urgency.REFERRAL
    [reason] = assessment.reasons
    assert "marked as the left eye" in reason


EYES = st.sampled_from([*Eye, None])
GRADED = st.tuples(st.sampled_from([good, poor]), EYES, st.integers(0, 4), st.booleans())
PHOTOGRAPHS = st.lists(GRADED.map(lambda each: each[0](*each[1:])) | EYES.map(damaged), max_size=6)


@given(PHOTOGRAPHS)
def test_no_false_all_clear(photographs):
    if visit(*photographs).urgency < Urgency.REVIEW:
        assert {each.eye for each in photographs if each.gradable} >= set(Eye)
        assert all((each.grade or 0) < 2 for each in photographs)


@given(PHOTOGRAPHS)
def test_poor_quality_never_lowers_urgency(photographs):
    spoilt = [
        poor(each.eye, each.grade, each.unsure) if each.gradable else each for each in photographs
    ]
    assert visit(*spoilt).urgency >= visit(*photographs).urgency
