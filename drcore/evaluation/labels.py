"""Labelled photographs, for training and for evaluation."""

import re
from dataclasses import dataclass
from pathlib import Path

from drcore.errors import Problem
from drcore.screening.identity import EYE_MARKS, Eye
from drcore.spreadsheet import read_rows

_COLUMNS = {
    "file": ["id_code", "image", "filename", "path"],
    "grade": ["diagnosis", "level"],
    "patient": ["patient_id"],
    "visit": [],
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
_SUFFIXES = ("", ".png", ".jpg", ".jpeg", ".dcm", ".tif", ".tiff")
_GRADE_WORDS = {
    word: grade
    for grade, words in enumerate(
        [
            "0 no none nodr normal healthy",
            "1 mild",
            "2 moderate",
            "3 severe",
            "4 proliferative proliferate pdr",
        ]
    )
    for word in words.split()
}
_IDLE_WORDS = {"grade", "class", "level", "dr", "npdr", "retinopathy"}


@dataclass(frozen=True, kw_only=True)
class Example:
    path: Path
    grade: int | None
    """None for a picture that is not a fundus photograph."""
    patient: str
    visit: str = ""
    eye: Eye | None = None
    source: str = ""
    split: str = ""
    gradable: bool | None = None


def read_labels(path: Path) -> list[Example]:
    """From a CSV, or from a folder with a folder for each grade."""
    examples = _from_folders(path) if path.is_dir() else _from_rows(path)
    if not examples:
        raise Problem(f"{path} lists no photographs.")
    return examples


def _from_folders(root: Path) -> list[Example]:
    examples = []
    for path in sorted(root.rglob("*")):
        *folders, _ = names = path.relative_to(root).parts
        hidden = any(name.startswith((".", "__MACOSX")) for name in names)
        if hidden or path.suffix.lower() not in _SUFFIXES[1:]:
            continue
        grades = {grade for name in folders if (grade := _grade_named(name)) is not None}
        if len(grades) != 1:
            raise Problem(f"{path} must lie under one folder named for a grade: 0 to 4, or mild.")
        split = next(filter(None, (_SPLITS.get(name.lower()) for name in folders)), "")
        patient, eye = _named("/".join(names))
        examples.append(
            Example(path=path, grade=grades.pop(), patient=patient, eye=eye, split=split)
        )
    return examples


def _grade_named(folder: str) -> int | None:
    words = re.findall(r"[a-z]+|\d+", folder.lower())
    said = {_GRADE_WORDS[word] for word in words if word in _GRADE_WORDS}
    known = all(word in _GRADE_WORDS or word in _IDLE_WORDS for word in words)
    return said.pop() if known and len(said) == 1 else None


def _named(file: str) -> tuple[str, Eye | None]:
    """A name like 10_left.jpeg gives the patient and the eye. Any other is a patient of its own."""
    if named := re.fullmatch(r"(.+)[ _-](left|right|od|os)(\.\w+)?", Path(file).name, re.I):
        return named[1], EYE_MARKS[named[2].lower()]
    return file, None


def _from_rows(path: Path) -> list[Example]:
    examples = []
    for line, row in read_rows(path, _COLUMNS, ["file", "grade"]):
        if not (grade := re.fullmatch(r"([0-4])([.,]0+)?([eE][+-]?0+)?", row["grade"])):
            raise Problem(f"{path}, line {line}: the grade {row['grade']!r} is not 0 to 4.")
        if not (photograph := _find(path.parent, row["file"])):
            raise Problem(f"{path}, line {line}: there is no file {row['file']!r} beside it.")
        if (split := _SPLITS.get(row["split"].lower().rstrip("."))) is None:
            raise Problem(f"{path}, line {line}: the split is not train, val, test or unused.")
        patient, eye = _named(row["file"])
        examples.append(
            Example(
                path=photograph,
                grade=int(grade[1]),
                patient=row["patient"] or patient,
                visit=row["visit"],
                eye=EYE_MARKS.get(row["eye"].lower(), eye),
                source=row["source"],
                split=split,
                gradable=_gradable(row),
            )
        )
    return examples


def select(examples: list[Example], *, split: str | None, source: str | None) -> list[Example]:
    chosen = [
        each
        for each in examples
        if (split is None or _SPLITS.get(split.lower()) == each.split)
        and (source is None or source.casefold() == each.source.casefold())
    ]
    if not chosen:
        raise Problem("No row of the labels has that split and source.")
    return chosen


def read_marked(path: Path, split: str) -> list[Path]:
    """Photographs that each have a lesion mask beside them, named NAME.mask.png."""
    rows = read_rows(path, {"file": [], "split": []}, ["file", "split"])
    return [path.parent / row["file"] for _, row in rows if row["split"].lower() == split]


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
