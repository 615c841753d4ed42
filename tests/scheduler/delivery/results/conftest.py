import csv
import io

import pytest

from drcore.reports.results import export_results
from tests.conftest import require
from tests.records import FhirRecord, Hl7Record, dicom_errors


@pytest.fixture
def hl7():
    with Hl7Record() as record:
        yield record


@pytest.fixture
def fhir():
    with FhirRecord() as record:
        yield record


@pytest.fixture
def listed(site):
    """Some columns of `results list`."""

    def listed(*columns):
        with site.database.read() as connection:
            export_results(connection, out := io.StringIO())
        rows = csv.DictReader(io.StringIO(out.getvalue()))
        return [" ".join(row[each] for each in columns).strip() for row in rows]

    return listed


@pytest.fixture
def stored(orthanc, tmp_path):
    """What drscreen has stored since the last call, by modality, once it has been validated."""
    require("dciodvfy")
    seen = set()

    def stored():
        ours = [each for each in orthanc.datasets() if each.get("Manufacturer") == "drscreen"]
        new = [each for each in ours if each.SOPInstanceUID not in seen]
        seen.update(each.SOPInstanceUID for each in new)
        assert [error for each in new for error in dicom_errors(each, tmp_path)] == []
        assert len({each.Modality for each in new}) == len(new)
        return {each.Modality: each for each in new}

    return stored
