import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from drcore.clinical.finding import Finding, Result, Scores
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye, Header
from drcore.errors import JobError
from drcore.evaluation.labels import Example
from drcore.evaluation.misses import Misses
from drcore.evaluation.site_threshold import for_site
from drcore.evaluation.summary import Case, summarise
from drcore.model.bundle import open_bundle
from tests.pictures import SICK, encoded, eye, jpeg


def case(truth, probability, patient="P", outcome=Outcome.GRADED, camera="", **facts):
    scores = Scores(
        grade=Grade(2 * (probability >= 0.5)),
        probabilities=(1 - probability, 0, probability, 0, 0),
        unsure=False,
        ungradable_probability=0,
        not_fundus_probability=0,
    )
    result = Result(
        digest=patient, model="", scores=scores, preview=b"p", heatmap=b"h", peak=(0, 0)
    )
    example = Example(path=Path(patient), grade=truth, patient=patient, **facts)
    return Case(example, Finding(outcome=outcome, header=Header(camera=camera), result=result))


def site_cases(count, **facts):
    """A site where referable eyes score low, from 0.1 up."""
    rng = np.random.default_rng(0)
    return [
        case(2 * (n % 2), rng.uniform(0, 0.15) + n % 2 * rng.uniform(0.1, 0.6), str(n), **facts)
        for n in range(count)
    ]


def test_an_ungradable_photograph_is_scored_by_its_grade_and_counted():
    summary = summarise([case(2, 0.9, "A"), case(2, 0.1, "B", Outcome.UNGRADABLE)])
    assert summary["outcomes"] == {"graded": 1, "ungradable": 1}
    assert summary["referable_sensitivity"] == 0.5
    assert "NaN" not in json.dumps(summary)


def test_a_patients_two_visits_are_decided_apart():
    cases = [
        case(truth, 0.1, visit=visit, eye=side)
        for visit, truth in (("2024", 0), ("2025", 3))
        for side in Eye
    ]
    visits = summarise(cases)["visits"]
    assert (visits["count"], visits["referable_referred"], visits["others_cleared"]) == (2, 0, 1)


def test_with_no_sources_results_go_by_camera():
    cases = [case(0, 0.1, str(n), camera=["Canon", "Topcon"][n % 2]) for n in range(40)]
    assert list(summarise(cases)["sources"]) == ["Canon", "Topcon"]


def test_the_worst_misses_come_first_and_only_they_keep_their_pictures():
    misses = Misses()
    cases = [case(4, 0.9, "late"), case(2, 0.1, "moderate"), case(4, 0.2, "blind"), case(0, 0.8)]
    passed = list(misses.sift([*cases, case(2, 0.9), case(1, 0.1)]))
    assert [each.example.patient for each in misses.missed] == ["blind", "moderate", "late"]
    assert misses.false_alarms == cases[3:]
    assert [each.finding.result.preview for each in passed] == [b""] * 6


def test_a_sites_threshold_is_checked_on_patients_who_did_not_choose_it(tmp_path):
    bundle = for_site(open_bundle(), site_cases(400), 0.9).copied_to(tmp_path / "bundle")
    site = bundle.card.results["site"]
    assert site["check"]["photographs"] == 200
    assert site["check"]["referable_sensitivity"] >= 0.9
    assert site["check"]["referable_specificity"] > 0.9
    assert bundle.card.thresholds.unsure < bundle.card.thresholds.grades[1] == site["threshold"]
    assert bundle.version != open_bundle().version
    bundle.verify()


def test_patients_that_the_model_trained_on_set_no_threshold():
    trained = open_bundle().changed(trained_on=" ".join(map(str, range(300))))
    with pytest.raises(JobError, match="without the 300 that the model trained on"):
        for_site(trained, site_cases(400), 0.9)


def test_a_bundle_is_never_written_over_another(tmp_path):
    first = open_bundle().copied_to(tmp_path / "bundle")
    second = first.changed(name="other").copied_to(first.folder)
    assert (second.folder.name, open_bundle(first.folder).version) == ("bundle-2", first.version)
    assert second.copied_to(first.folder).folder == second.folder


def test_a_retina_taken_for_something_else_is_a_miss():
    misses = Misses()
    summary = summarise(list(misses.sift([case(4, 0.99, outcome=Outcome.NOT_FUNDUS)])))
    assert (summary["referable_sensitivity"], len(misses.missed)) == (0, 1)


@pytest.mark.parametrize("cases", [site_cases(100), site_cases(400, split="test")])
def test_too_few_patients_or_only_test_rows_set_no_threshold(cases):
    with pytest.raises(JobError, match="Too few patients"):
        for_site(open_bundle(), cases, 0.9)


def test_a_threshold_that_fails_its_check_is_refused():
    lower = [case(2, 0.01, f"T{n}", split="test") for n in range(100)]
    with pytest.raises(JobError, match="did not hold"):
        for_site(open_bundle(), site_cases(400) + lower, 0.9)


def test_the_page_shows_plots_and_misses_and_outlives_a_refused_threshold(site, browser):
    name = "<img src=x onerror=alert(1)>"
    site.put(f"4/{name}.jpg", jpeg()), site.put("0/1_left.jpg", jpeg(1, SICK))
    site.put("3/2_left.jpg", jpeg(2, SICK))
    site.put("0/2_right.jpg", encoded(cv2.GaussianBlur(eye(3), (0, 0), 20)))
    done = site.command("evaluate", "archive", "--sensitivity", 0.9, status=1)
    assert "Too few patients" in done.stderr
    folder = site.home / "evaluations" / open_bundle().version
    assert "quadratic kappa" in done.stdout
    assert sorted(path.name for path in folder.iterdir()) == ["evaluation.html", "evaluation.json"]
    assert json.loads((folder / "evaluation.json").read_text())["visits"]["count"] == 1
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto((folder / "evaluation.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("svg.plot").count() == 3
    said = page.inner_text("main")
    for words in (name, "Labelled 4, graded 0", "Ungradable", "Negative likelihood ratio"):
        assert words in said


def test_oedema_is_measured_where_it_is_labelled(site):
    site.put("well.jpg", jpeg()), site.put("other.jpg", jpeg(1))
    site.put("swollen.jpg", encoded(eye(0, SICK, oedema=True)))
    labels = site.put("l.csv", b"file,grade,oedema\nwell.jpg,0,0\nother.jpg,0,\nswollen.jpg,2,1\n")
    found = json.loads(site.command("evaluate", labels, "--json", "--out", "out").stdout)["oedema"]
    assert [found[name] for name in ("count", "auc", "sensitivity", "cleared")] == [2, 1, 1, 0]
    assert "Signs of macular oedema" in Path("out/evaluation.html").read_text()
