"""Every figure on the programme page can be rebuilt from an export."""

from collections import Counter
from datetime import timedelta

from drcore.reports import exports
from drcore.visits import signing
from tests.pictures import SICK, TODAY, dicom, encoded, eye


def chart(tab, title):
    """Each row's label, and the words of its figure."""
    rows = tab.locator("section", has=tab.get_by_role("heading", name=title)).locator("tr")
    return {row[0]: row[1] for row in (each.locator("td").all_inner_texts() for each in rows.all())}


def counts(tab, title):
    return Counter({label: int(figure) for label, figure in chart(tab, title).items()})


def share(rows, holds):
    return f"{round(100 * sum(map(holds, rows)) / len(rows))}% of {len(rows)}"


def test_the_page_agrees_with_the_exports(any_site, tab):
    site, day = any_site, TODAY - timedelta(days=20)
    for number, patient in enumerate(("SEEN", "LATE", "SAME", "WITHDRAWN", "MOVED")):
        site.visit(patient, 2 * number, SICK * (patient == "MOVED"), day=day, Manufacturer="Acme")
    site.put("dark.jpg", encoded(eye() // 16)), site.put("replaced.dcm", dicom(20))
    site.screen()
    site.put("replaced.dcm", dicom(21)), site.screen()
    visits = {each["patient_id"]: each for each in site.visits()}
    for patient, grade in (("SEEN", 4), ("LATE", 4), ("SAME", 0), ("WITHDRAWN", 2), ("MOVED", 3)):
        site.sign(visits[patient], grade, 0)
    site.follow(visits["SEEN"], "seen", day + timedelta(days=2))
    signing.withdraw(site.database, visits["WITHDRAWN"]["visit"], 2, "ann", "By mistake")
    for file in "ab":
        site.reassign(f"MOVED-8/{file}.dcm", patient_id="RIGHT")
    tab.goto("/programme")

    visits, files = site.visits(), site.images().values()
    assert counts(tab, "Volume")[f"{TODAY:%b %Y}"] == sum(
        it["found_on"] == str(TODAY) for it in visits
    )
    names = dict(zip("01234", ("None", "Mild", "Moderate", "Severe", "Proliferative"), strict=True))
    assert counts(tab, "Grade mix") == Counter(names.get(it["grade"], "No grade") for it in visits)
    timed = [int(it["seconds_to_result"]) for it in visits if it["look_back"] == "false"]
    waits = counts(tab, "Time to result")
    assert (waits["Under a minute"], waits.total()) == (sum(it < 60 for it in timed), len(timed))
    for label, figure in chart(tab, "Ungradable, by camera").items():
        taken = [it for it in files if (it["camera"] or "Unknown camera") == label]
        assert figure == share(taken, lambda it: it["outcome"] == "ungradable")
    due = [it for it in visits if it["urgency"] == "immediate" and it["due_on"] < str(TODAY)]
    in_time = share(due, lambda it: it["state"] == "seen" and it["state_on"] <= it["due_on"])
    assert chart(tab, "Seen in time")["Immediate"] == in_time == "50% of 2"
    eyes = [
        it
        for it in site.export(exports.export_readings)
        if it["quality"] == it["model_quality"] == "gradable"
    ]
    assert len(eyes) == 8
    assert chart(tab, "Model and graders")["Same grade"] == share(
        eyes, lambda it: it["grade"] == it["model_grade"]
    )
