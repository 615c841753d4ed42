"""Labelled photographs, for training and for evaluation."""

import re
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from drcore.errors import Problem
from drcore.screening.identity import EYE_MARKS, Eye
from drcore.spreadsheet import read_rows

_COLUMNS = {
    "file": ["id_code", "image", "filename", "path"],
    "grade": ["diagnosis", "level"],
    "patient": ["patient_id"],
    "eye": [],
    "source": [],
    "split": [],
    "eyeq_quality": [],
    "deepdrid_quality": [],
    "gradable": [],
}
_SPLITS = {"validation": "val", "valid": "val", "training": "train", "testing": "test"} | {
    name: name for name in ("train", "val", "test", "unused", "")
}
_SUFFIXES = ("", ".png", ".jpg", ".jpeg", ".dcm", ".tif")
_VAL_SHARE = 0.15


@dataclass(frozen=True, kw_only=True)
class Example:
    path: Path
    grade: int | None
    """None for a picture that is not a fundus photograph."""
    patient: str
    eye: Eye | None = None
    source: str = ""
    split: str = ""
    gradable: bool | None = None


def read_labels(path: Path) -> list[Example]:
    examples = []
    for line, row in read_rows(path, _COLUMNS, ["file", "grade"]):
        if not (grade := re.fullmatch(r"([0-4])([.,]0+)?([eE][+-]?0+)?", row["grade"])):
            raise Problem(f"{path}, line {line}: the grade {row['grade']!r} is not 0 to 4.")
        if not (photograph := _find(path.parent, row["file"])):
            raise Problem(f"{path}, line {line}: there is no file {row['file']!r} beside it.")
        if (split := _SPLITS.get(row["split"].lower().rstrip("."))) is None:
            raise Problem(f"{path}, line {line}: the split is not train, val, test or unused.")
        examples.append(
            Example(
                path=photograph,
                grade=int(grade[1]),
                patient=row["patient"] or row["file"],
                eye=EYE_MARKS.get(row["eye"].lower()),
                source=row["source"],
                split=split,
                gradable=_gradable(row),
            )
        )
    if not examples:
        raise Problem(f"{path} has a header and no photographs.")
    return examples


def select(examples: list[Example], *, split: str | None, source: str | None) -> list[Example]:
    chosen = [
        each for each in examples if split in (None, each.split) and source in (None, each.source)
    ]
    if not chosen:
        raise Problem("No row of the labels has that split and source.")
    return chosen


def read_marked(path: Path, split: str) -> list[Path]:
    """Photographs that each have a lesion mask beside them, named NAME.mask.png."""
    rows = read_rows(path, {"file": [], "split": []}, ["file", "split"])
    return [path.parent / row["file"] for _, row in rows if row["split"].lower() == split]


def with_splits(examples: list[Example]) -> list[Example]:
    """Gives rows with no split one by patient, so that nobody is on both sides."""
    given = {example.patient: example.split for example in examples if example.split}

    def split(patient: str) -> str:
        draw = int.from_bytes(sha256(patient.encode()).digest()[:4]) / 2**32
        return given.get(patient) or ("val" if draw < _VAL_SHARE else "train")

    return [replace(each, split=each.split or split(each.patient)) for each in examples]


def _find(folder: Path, name: str) -> Path | None:
    # Kaggle's lists leave out the suffix and the folder.
    name = name.replace("\\", "/")
    folders = (folder, folder / "train_images")
    candidates = (place / (name + suffix) for place in folders for suffix in _SUFFIXES)
    return next((path for path in candidates if path.is_file()), None)


def _gradable(row: dict[str, str]) -> bool | None:
    if row["eyeq_quality"]:
        return row["eyeq_quality"].lower() != "reject"
    # These two mark many usable photographs as poor, so only their praise is taken.
    praise = (row["deepdrid_quality"] or row["gradable"]).lower()
    return True if praise in ("1", "1.0", "true", "yes") else None
