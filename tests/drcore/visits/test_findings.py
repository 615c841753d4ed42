"""What a model finds besides the grade reaches the visit and its report."""

from dataclasses import replace

import numpy as np
import pytest

from drcore.clinical.finding import Lesion, LesionKind
from drcore.clinical.identity import Eye
from drcore.errors import NotAllowed
from drcore.model.screener import Screener
from drcore.reports.exports import export_labels
from tests.pictures import dicom

NOTHING = {"oedema": False, "other_disease": False, "macula_seen": True, "lesions": ()}


@pytest.fixture
def finds(site, monkeypatch):
    """Makes the model say these things of the right eye, which the tests' files show mirrored."""

    def finds(both=NOTHING, **right):
        def finding(screener, item, *outputs):
            found = original(screener, item, *outputs)
            green = item.crop.pixels[..., 1]
            disc = np.argwhere(green >= np.quantile(green, 0.995))[:, 1].mean()
            side = Eye.RIGHT if disc > len(green) / 2 else Eye.LEFT
            said = {"eye_seen": side} | both | (right if side is Eye.RIGHT else {})
            scores = replace(found.result.scores, **said)
            return replace(found, result=replace(found.result, scores=scores))

        monkeypatch.setattr(Screener, "_finding", finding)

    original = Screener._finding
    return finds


def screened(site):
    site.screen()
    [visit] = site.visits()
    return visit, site.report(visit)


def test_oedema_refers_and_is_named_and_outlined(site, finds):
    exudate = Lesion(kind=LesionKind.HARD_EXUDATE, box=(1, 1, 9, 9), outline=(9, 9, 20, 9, 9, 20))
    finds(oedema=True, lesions=(exudate,))
    site.visit()
    visit, report = screened(site)
    assert visit["urgency"] == "referral"
    assert "Signs of macular oedema in the right eye." in report
    assert "Worst finding" not in report
    assert "Outlined: 1 hard exudate in dark blue." in report
    assert (site.home / visit["report"]).read_text().count("data:image/jpeg") == 5


def test_a_grader_needs_a_reason_to_take_oedema_away(site, finds):
    finds(oedema=True)
    site.visit()
    visit, _ = screened(site)
    with pytest.raises(NotAllowed, match="needs a reason"):
        site.sign(visit, 0, 0, reason="")
    site.sign(visit, 0, 0)
    assert site.urgencies() == {"P1": "routine"}


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ({"other_disease": True}, "The right eye may show something other"),
        ({"macula_seen": False}, "No good photograph of the right eye shows its macula."),
        ({"eye_seen": Eye.LEFT}, "both eyes look like a left eye"),
    ],
)
def test_a_doubt_about_a_healthy_eye_needs_review(site, finds, said, reason):
    finds(**said)
    site.visit()
    visit, report = screened(site)
    assert visit["urgency"] == "review"
    assert reason in report


def test_the_picture_supplies_a_missing_eye(site, finds):
    finds()
    site.put("a.dcm", dicom(0, 0, "P1", "R", ImageLaterality=""))
    site.put("b.dcm", dicom(1, 0, "P1", "L", ImageLaterality=""))
    visit, report = screened(site)
    assert visit["urgency"] == "routine"
    assert "The file names no eye; it looks like a right one" in report
    site.sign(visit, 1, 0)
    assert [(row["eye"], row["grade"]) for row in site.export(export_labels)] == [
        ("right", "1"),
        ("left", "0"),
    ]


def test_an_older_models_report_says_what_was_not_assessed(site, finds):
    finds(dict.fromkeys([*NOTHING, "eye_seen"]))
    site.visit()
    visit, report = screened(site)
    assert visit["urgency"] == "routine"
    assert "Macular oedema was not assessed by the model, nor any other eye disease." in report
