from datetime import date
from pathlib import Path

import pytest

from drcore.archives.manifest import Manifest
from drcore.clinical.identity import Eye, Identity
from drcore.errors import JobError

CLEAN = "file,patient_id,name,date,eye\na/1.jpg,007,Müller,01/02/2024,L\nb.jpg,8,X,31/01/2024,R\n"


def read(tmp_path, data, order=None):
    (tmp_path / "m.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return Manifest(tmp_path / "m.csv", Path("/mnt/fundus"), order)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace("007", "\uff10\uff10\uff17\xa0").replace("Müller", '"Müller\n"'),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        ("sep=,\nEye clinic list\n,,\n" + CLEAN.replace("\n", "\n\n")).encode("utf-8-sig"),
        CLEAN.replace("file,patient_id", '"File Name", Patient ID ').replace("a/1.jpg", "A\\1.JPG"),
        CLEAN.replace("a/1.jpg", "/mnt/fundus/a/1").replace(",L", ",Left eye"),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(data, tmp_path):
    assert read(tmp_path, data).identity_of("a/1.jpg") == Identity(
        patient_id="007", patient_name="Müller", taken_on=date(2024, 2, 1), eye=Eye.LEFT
    )


def test_a_reused_name_in_another_folder_is_not_that_patient(tmp_path):
    assert read(tmp_path, CLEAN).identity_of("later/b.jpg") == Identity()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.replace("31/01", "03/01"), "line 2: taken_on could be day-first"),
        (CLEAN + "b.jpg,9,X,31/01/2024,R\n", "line 4: this file is listed twice"),
        (CLEAN.replace("007", "1.23457E+11"), "line 2: the spreadsheet has rounded"),
        (CLEAN.replace(",L", ",upper"), "line 2: the eye"),
        (CLEAN.replace("Müller", "Müller, A"), "line 2: it has more cells"),
        (CLEAN.replace("Müller", '"Müller'), "quote"),
        (CLEAN.replace("patient_id", "who"), "no header row"),
        (CLEAN.replace("name", "MRN"), "two columns"),
        (b"PK\x03\x04\0\0\x08\0\x01", "not a text file"),
    ],
)
def test_an_unclear_manifest_names_the_cause(data, cause, tmp_path):
    with pytest.raises(JobError, match=cause):
        read(tmp_path, data)
