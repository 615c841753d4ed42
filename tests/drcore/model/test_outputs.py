"""What the default model sees besides the grade."""

import json
import math

import cv2
import numpy as np
import pytest

from drcore.clinical.policy import Urgency
from drcore.evaluation.labels import Example
from drcore.evaluation.summary import Case, urgency_of
from drcore.imaging.evidence import outlined
from drcore.model.bundle import SecondLook, open_bundle
from drcore.model.screener import Screener
from tests import views
from tests.pictures import SICK, encoded, eye, framed

DISC, FOVEA, DISC_RADIUS = (120, 350), (385, 385), 55  # in `eye()`


def urgency(finding):
    return urgency_of([Case(Example(path=None, grade=0, patient=""), finding)], both_eyes=False)


def test_a_healthy_eye_has_no_findings_and_no_outlines(screener):
    finding = screener.screen_pixels(eye())
    scores = finding.result.scores
    assert (scores.oedema, scores.other_disease, scores.lesions) == (False, False, ())
    assert urgency(finding) is Urgency.ROUTINE


@pytest.mark.parametrize("oedema", [False, True])
def test_exudates_are_signs_of_oedema_only_near_the_fovea(oedema, screener):
    assert screener.screen_pixels(eye(0, SICK, oedema=oedema)).result.scores.oedema is oedema


def test_a_file_says_what_it_alone_would_give(site):
    paths = [site.put(f"{n}.jpg", encoded(eye(0, n * SICK, oedema=True))) for n in (0, 1)]
    lines = site.command("grade", "--json", *paths).stdout.splitlines()
    healthy, sick = map(json.loads, lines)
    assert (healthy["urgency"], healthy["eye_seen"], healthy["lesions"]) == ("routine", "left", [])
    assert (sick["urgency"], sick["oedema"], len(sick["fovea"])) == ("referral", True, 2)
    assert sick["lesions"][0].keys() == {"kind", "box"}


def test_the_disc_and_fovea_are_given_in_the_originals_pixels(screen):
    pixels = framed(cv2.resize(eye(), None, fx=3, fy=3), 0, 500, 0)
    scores = screen(encoded(pixels)).result.scores
    for (x, y), expected in ((scores.disc, DISC), (scores.fovea, FOVEA)):
        assert math.dist(((x - 500) / 3, y / 3), expected) < DISC_RADIUS


def test_a_mirrored_eye_is_the_other_one(screener):
    sides = [
        screener.screen_pixels(each).result.scores.eye_seen for each in (eye(), cv2.flip(eye(), 1))
    ]
    assert sides == ["left", "right"]


@pytest.mark.parametrize("fault", views.UNCLEARABLE)
def test_a_healthy_eye_that_was_not_seen_well_is_not_cleared(fault, screen):
    assert urgency(screen(encoded(views.UNCLEARABLE[fault](eye()), "BMP"))) >= Urgency.REVIEW


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda p: cv2.GaussianBlur(p, (0, 0), 12), "blurred"),
        (lambda p: p // 16, "dark"),
        (views.hazy, "haze"),
        (views.UNCLEARABLE["lit lid"], "lid"),
        (views.UNCLEARABLE["side by side"], "several photographs"),
        (views.UNCLEARABLE["YCbCr read as RGB"], "colours"),
        (views.UNCLEARABLE["thumbnail"], "pixels across"),
        (views.macula_alone, "take a field"),
    ],
)
def test_the_reason_names_the_cause(spoil, cause, screen):
    finding = screen(encoded(spoil(eye()), "BMP"))
    assert finding.outcome == "ungradable"
    assert cause in finding.reason


def test_outlines_lie_on_the_painted_lesions_of_their_kind(screener):
    healthy, sick = eye(1), eye(1, SICK, oedema=True)
    change = sick[..., 1].astype(int) - healthy[..., 1]
    result = screener.screen_pixels(sick).result
    for kind, painted in (("haemorrhage", change < -5), ("hard_exudate", change > 5)):
        boxes = [each.box for each in result.scores.lesions if each.kind == kind]
        assert len(boxes) >= 5
        assert (
            np.mean([painted[top:low, left:right].any() for left, top, right, low in boxes]) > 0.85
        )
    assert outlined(result.preview, result.scores.lesions) != outlined(result.preview, ())


@pytest.mark.parametrize(("between", "sizes"), [((0, 1), [384, 512, 512]), ((1, 1), [384])])
def test_only_a_borderline_photograph_gets_a_second_look(between, sizes):
    look = SecondLook(size=512, views=2, between=between)
    screener, seen = Screener(open_bundle().changed(second_look=look)), []
    grader = screener.grader
    screener.grader = lambda pictures: seen.append(len(pictures[0])) or grader(pictures)
    screener.screen_pixels(eye())
    assert seen == sizes
