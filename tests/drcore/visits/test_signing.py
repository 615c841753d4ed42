import pytest

from drcore.clinical.identity import Eye
from drcore.clinical.reading import Quality
from drcore.errors import JobError, Overtaken
from tests.pictures import SICK, dicom


def test_signed_grades_set_urgency_and_the_models_answer_stays(any_site):
    any_site.visit("P1", 0, SICK)
    any_site.screen()
    model = any_site.images()
    any_site.sign(any_site.visits()[0], 1, 0)
    any_site.put("P1-0/a.dcm", (any_site.archive / "P1-0/a.dcm").read_bytes())
    any_site.screen()
    (visit,) = any_site.visits()
    assert (visit["urgency"], visit["signed"], visit["state"]) == ("follow_up", "true", "")
    assert "Signed: Mild" in any_site.report(visit)
    assert "The model said" in any_site.report(visit)
    assert any_site.images() == model


def test_a_new_photograph_reopens_a_signed_visit_and_never_lowers_it(site):
    site.visit("low"), site.visit("high", 2)
    site.screen()
    for visit in site.visits():
        site.sign(visit, 3 * (visit["patient_id"] == "high"), 0)
    site.put("x.dcm", dicom(4, patient="low")), site.put("y.dcm", dicom(5, patient="high"))
    site.screen()
    assert site.urgencies() == {"high": "urgent", "low": "review"}
    assert [each["needs_review"] for each in site.visits()] == ["true"] * 2


def test_two_graders_cannot_overwrite_each_other_unawares(any_site):
    any_site.visit("P1")
    any_site.screen()
    (opened,) = any_site.visits()
    any_site.sign(opened, 4, 0)
    with pytest.raises(Overtaken):
        any_site.sign(opened, 0, 0)
    assert any_site.urgencies() == {"P1": "immediate"}


def test_a_change_needs_a_reason_and_a_confirmation_does_not(site):
    site.visit("P1")
    site.screen()
    with pytest.raises(JobError, match="needs a reason"):
        site.sign(site.visits()[0], 2, 0, reason="")
    site.sign(site.visits()[0], 0, 0, reason="")
    assert site.visits()[0]["signed"] == "true"


@pytest.mark.parametrize(
    ("right", "left", "facts", "urgency"),
    [
        (Quality.IMPOSSIBLE, 0, {}, "routine"),
        (Quality.UNGRADABLE, 0, {}, "review"),
        (Quality.IMPOSSIBLE, Quality.IMPOSSIBLE, {}, "review"),
        (Quality.IMPOSSIBLE, 1, {"oedema": True}, "referral"),
        (Quality.IMPOSSIBLE, 0, {"other_finding": "Cupped disc", "refer": True}, "referral"),
    ],
)
def test_what_a_grader_records_decides_urgency(site, right, left, facts, urgency):
    site.put("a.dcm", dicom(side="L"))
    site.screen()
    with pytest.raises(JobError, match="no photograph cannot be graded"):
        site.sign(site.visits()[0], 0, 0)
    site.sign(site.visits()[0], right, left, **facts)
    assert [(each["urgency"], each["needs_review"]) for each in site.visits()] == [
        (urgency, "false")
    ]


def test_signed_grades_export_as_labels_that_evaluate_takes(site):
    site.visit("P1", 0, SICK), site.visit("unsigned", 2)
    site.screen()
    site.sign(site.visits()[0], 3, 0)
    (site.folder / "labels.csv").write_text(site.command("export", "labels").stdout)
    assert '"photographs": 2' in site.command("evaluate", "labels.csv", "--json").stdout


def test_a_signed_grade_follows_its_photograph_to_the_right_patient(any_site):
    any_site.visit("P1")
    any_site.screen()
    any_site.sign(any_site.visits()[0], 4, 0)
    any_site.reassign("P1-0/a.dcm", patient_id="P2")
    assert any_site.urgencies()["P2"] == "immediate"
    assert [each["needs_review"] for each in any_site.visits()] == ["true"] * 2


def test_a_corrected_eye_reopens_a_signed_visit(site):
    site.visit("P1")
    site.screen()
    site.sign(site.visits()[0], 4, 0)
    site.reassign("P1-0/a.dcm", eye=Eye.LEFT)
    assert [(each["urgency"], each["signed"]) for each in site.visits()] == [("immediate", "false")]


def test_a_new_photograph_reopens_a_closed_referral(site):
    site.visit("P1", 0, SICK)
    site.screen()
    site.follow(site.visits()[0], "closed")
    site.put("more.dcm", dicom(4))
    site.screen()
    assert site.visits()[0]["state"] == "open"


def test_a_summary_names_an_eye_that_was_not_screened(site):
    site.put("a.dcm", dicom(side="L"))
    site.screen()
    site.sign(site.visits()[0], Quality.IMPOSSIBLE, 0)
    site.screen()
    assert "right eye cannot be photographed" in (site.home / "reports/index.html").read_text()
