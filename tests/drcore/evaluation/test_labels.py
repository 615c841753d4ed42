import pytest

from drcore.errors import JobError
from drcore.evaluation.labels import read_labels


@pytest.mark.parametrize(
    ("row", "cause"), [("a.jpg,5", "line 2: the grade"), ("b.jpg,1", "line 2: there is no")]
)
def test_a_wrong_label_names_its_line(row, cause, site):
    site.put("a.jpg", b"")
    with pytest.raises(JobError, match=cause):
        read_labels(site.put("labels.csv", f"file,grade\n{row}\n".encode()))


def test_kaggles_lists_work_as_they_are(site):
    site.put("train_images/000c1434d8d7.png", b""), site.put("10_left.jpeg", b"")
    [aptos] = read_labels(site.put("train.csv", b"id_code,diagnosis\n000c1434d8d7,2\n"))
    [eyepacs] = read_labels(site.put("trainLabels.csv", b"image,level\n10_left,1\n"))
    assert (aptos.path.name, aptos.grade) == ("000c1434d8d7.png", 2)
    assert (eyepacs.patient, eyepacs.eye) == ("10", "left")


def test_folders_by_grade_give_grades_and_splits(site):
    folders = ["No_DR", "train/1", "Val/Grade 2", "3 - Severe NPDR/2024", "Proliferate_DR"]
    for folder in folders:
        site.put(f"{folder}/a.JPG", b""), site.put(f"{folder}/._a.JPG", b"")
    site.put("notes.txt", b"")
    found = sorted((each.grade, each.split) for each in read_labels(site.archive))
    assert found == [(0, ""), (1, "train"), (2, "val"), (3, ""), (4, "")]


@pytest.mark.parametrize("path", ["a.jpg", "unsure/a.jpg", "1/2/a.jpg", "1 severe/a.jpg"])
def test_a_photograph_with_no_one_grade_is_refused(site, path):
    site.put("0/b.jpg", b""), site.put(path, b"")
    with pytest.raises(JobError, match="one folder named for a grade"):
        read_labels(site.archive)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("0/P1/left.jpg", "2/P1/right.jpg"),
        ("0/7_L.jpg", "1/7_R.png"),
        ("0/A_OD_1.jpg", "0/A_OS.jpg"),
    ],
)
def test_a_patients_two_eyes_are_known_by_their_names(site, one, other):
    for name in (one, other, "0/P2/left.jpg"):
        site.put(name, b"")
    eyes = {each.path: (each.patient, each.eye) for each in read_labels(site.archive)}
    assert eyes[site.archive / one][0] == eyes[site.archive / other][0]
    assert len(set(eyes.values())) == 3


def test_a_hospitals_columns_and_ungraded_rows(site, caplog):
    site.put("a.jpg", b"")
    rows = b"File,Grade,MRN,Date,Gradable\na.jpg,1,007,2024-01-02,No\na.jpg,Ungradable\na.jpg,,8"
    [kept] = read_labels(site.put("labels.csv", rows))
    assert (kept.patient, kept.visit, kept.gradable) == ("007", "2024-01-02", False)
    assert "no grade: 2 of" in caplog.text


@pytest.mark.parametrize(
    ("column", "cell"), [("eye", "links"), ("oedema", "maybe"), ("fovea_x", "middle")]
)
def test_a_cell_that_is_not_understood_names_its_line(column, cell, site):
    site.put("a_left.jpg", b"")
    rows = f"file,grade,{column}\na_left.jpg,0,\na_left.jpg,0,{cell}\n"
    with pytest.raises(JobError, match=f"line 3: .*{column}"):
        read_labels(site.put("labels.csv", rows.encode()))


def test_the_eye_column_outranks_the_files_name(site):
    site.put("a_left.jpg", b"")
    rows = b"file,grade,eye\na_left.jpg,0,\na_left.jpg,0,Right eye\na_left.jpg,0,unknown\n"
    assert [each.eye for each in read_labels(site.put("l.csv", rows))] == ["left", "right", None]


def test_training_also_keeps_rows_that_have_only_other_labels(site):
    site.put("a.jpg", b"")
    rows = b"file,grade,oedema,other_disease\na.jpg,0,,none\na.jpg,,1,glaucoma\na.jpg,,,\n"
    labels = site.put("labels.csv", rows)
    found = [(at.grade, at.oedema, at.other_disease) for at in read_labels(labels, ungraded=True)]
    assert found == [(0, None, False), (None, True, True)]
    assert len(read_labels(labels)) == 1


def test_eyeq_overrules_gradable_only_in_its_own_source(site):
    site.put("a.jpg", b"")
    rows = b"file,grade,source,gradable,eyeq_quality\na.jpg,0,A,0,usable\na.jpg,0,B,0,\n"
    assert [each.gradable for each in read_labels(site.put("l.csv", rows))] == [True, False]
