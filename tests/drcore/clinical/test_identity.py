from datetime import date

import pytest

from drcore.archives.dates import read_date
from drcore.archives.pattern import compile_pattern, identity_in_path
from drcore.clinical.identity import Eye, Header, Identity, identify

NOBODY = Identity()


@pytest.mark.parametrize(
    ("path", "eye"),
    [
        ("103_left.jpeg", "left"),
        ("a/00123OD.JPG", "right"),
        ("scan os 2.png", "left"),
        ("p7RightEye.jpg", "right"),
        ("p7/Left eye/1.jpg", "left"),
        ("wright_photos.jpg", None),
        ("left_ventricle_study/1.jpg", None),
        ("Smith_R_1.jpg", None),
        ("left_OD.jpg", None),
    ],
)
def test_common_eye_marks_need_no_set_up(path, eye):
    assert identify(path, Header(), NOBODY, NOBODY, "").eye == eye


def test_a_name_that_contradicts_the_header_leaves_the_eye_unknown():
    assert identify("1_left.dcm", Header(eyes=(Eye.RIGHT,)), NOBODY, NOBODY, "").eye is None


def test_a_manifest_lends_nothing_to_another_patient():
    header = Header(identity=Identity(patient_id="A"))
    listed = Identity(patient_id="B", patient_name="Bee")
    expected = Identity(patient_id="A", issuer="site", disputed=True)
    assert identify("1.dcm", header, listed, NOBODY, "site") == expected


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("{patient_id}/{taken_on}/*_{eye}.*", "clinic/007/2024-03-09/img_1_L.JPG"),
        ("{patient_id}_{taken_on}_{eye}", "x/007_20240309_os.jpg"),
        ("{taken_on}/**/{patient_id}-{eye}?.jpg", "2024/03/09/a/b/007-left2.jpg"),
    ],
)
def test_a_pattern_reads_the_path(pattern, path):
    expected = Identity(patient_id="007", taken_on=date(2024, 3, 9), eye=Eye.LEFT)
    assert identity_in_path(compile_pattern(pattern), path, None) == expected


@pytest.mark.parametrize(
    "text",
    ["2024-03-19", "20240319", "2024/3/19", "19.03.2024", "3/19/24", "19-Mar-24", "March 19, 2024",
     "45370", "2024-03-19T23:59:00+10:00", "19/03/2024 4:05 PM"],
)  # fmt: skip
def test_dates_are_read_as_people_write_them(text):
    assert read_date(text, None) == date(2024, 3, 19)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("01/02/2024", "date_order"), ("March 2024", "not a date"), ("31/31/2024", "not a date")],
)
def test_an_unclear_date_is_never_guessed(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_date(text, None)


def test_nobody_is_born_in_the_future():
    assert read_date("1/2/68", "day-first") == date(1968, 2, 1)
