import csv
import io
from datetime import UTC, datetime

from drcore.reports import exports
from tests.orthanc import photograph
from tests.pictures import SICK


def test_exports_carry_what_joins_them_to_the_pacs(site):
    facts = {"AccessionNumber": "A77", "Manufacturer": "Canon", "ManufacturerModelName": "CR-2"}
    site.put("a.dcm", photograph(1, side="R", lesions=SICK, **facts))
    site.screen()
    image, visit = site.images()["a.dcm"], site.visits()[0]
    shared = {"accession": "A77", "study_uid": "1.2.3.1", "camera": "Canon CR-2"}
    assert (
        image.items() >= (shared | {"series_uid": "1.2.3.1.1", "instance_uid": "1.2.4.1"}).items()
    )
    assert visit.items() >= (shared | {"right_grade": image["grade"], "left_grade": ""}).items()
    site.put("b.dcm", photograph(2))
    site.screen()
    site.sign(site.visits()[0], 4, 0)
    assert [site.visits()[0][f"{eye}_grade"] for eye in ("right", "left")] == ["4", "0"]


def test_feed_holds_only_what_has_changed(any_site):
    def patients(export):
        with site.database.read() as connection:
            export(connection, out := io.StringIO(), since)
        return sorted(row["patient_id"] for row in csv.DictReader(io.StringIO(out.getvalue())))

    site = any_site
    for n, patient in enumerate(["SAME", "BOOKED"]):
        site.put(f"{n}.dcm", photograph(n, patient, study=n, lesions=SICK))
    site.screen()
    since = datetime.now(UTC)
    site.follow(next(each for each in site.visits() if each["patient_id"] == "BOOKED"), "booked")
    site.put("2.dcm", photograph(2, "NEW", study=2))
    site.screen()
    assert patients(exports.export_images) == ["NEW"]
    assert patients(exports.export_visits) == ["BOOKED", "NEW"]
    assert "SAME" not in patients(exports.export_referrals)
    assert "BOOKED" in patients(exports.export_referrals)
