from dataclasses import replace
from pathlib import Path

import pytest

from drcore.errors import JobError
from drcore.evaluation.labels import Example
from drcore.training.data import read_data, with_splits
from tests.pictures import dicom, encoded, eye, numbered


def examples(count):
    return [Example(path=Path(str(n)), grade=0, patient=str(n // 2)) for n in range(count)]


def labelled(site, *extra):
    rows = ["file,grade,split,patient", *extra]
    for number, split in enumerate(["train", "train", "val", "val"]):
        site.put(f"{number}.jpg", encoded(numbered(eye(size=128), number)))
        rows.append(f"{number}.jpg,{number % 2 * 2},{split},P{number}")
    return site.put("labels.csv", "\n".join(rows).encode())


def test_no_patient_is_on_both_sides_of_a_split():
    splits = [each.split for each in with_splits(examples(200))]
    assert splits[::2] == splits[1::2]
    assert set(splits) == {"train", "val"}


def test_patients_who_share_a_picture_are_split_together():
    twins = [replace(each, digest=str(n % 200)) for n, each in enumerate(examples(400))]
    splits = [each.split for each in with_splits(twins)]
    assert splits[:200] == splits[200:]
    assert set(splits) == {"train", "val"}


@pytest.mark.parametrize("split", ["val", "test"])
def test_one_picture_in_two_splits_is_refused_whatever_its_metadata(site, split):
    labels = labelled(site, f"copy.jpg,0,{split},Q")
    site.put("copy.jpg", encoded(numbered(eye(size=128), 0), comment="saved again"))
    with pytest.raises(JobError, match=r"copy\.jpg.*0\.jpg \(train\) are the same picture"):
        read_data(labels)


def test_one_patient_in_two_splits_is_refused(site):
    site.put("more.jpg", encoded(eye(1, size=128)))
    with pytest.raises(JobError, match="one patient"):
        read_data(labelled(site, "more.jpg,0,val,P0"))


def test_a_damaged_file_is_left_out_and_named(site):
    damaged = site.put("damaged.jpg", encoded(eye(size=128))[:900])
    data = read_data(labelled(site, "damaged.jpg,0,train,Q"))
    assert (len(data.photographs), list(data.unusable)) == (4, [damaged])


def test_dicom_headers_name_the_patients_and_val_is_drawn_from_train(site):
    for n in range(60):
        site.put(f"train/{n % 2 * 2}/{n}.dcm", dicom(patient=f"P{n // 2}", mark=n))
    splits = {(each.patient, each.split) for each in read_data(site.archive).photographs}
    assert len(splits) == 30
    assert {split for _, split in splits} == {"train", "val"}
