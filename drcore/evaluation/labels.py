"""Labelled photographs, for training and for evaluation."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from drcore.archives.spreadsheet import read_rows
from drcore.clinical.grades import Grade
from drcore.clinical.identity import EYE_MARKS, Eye, Header, parse_eye
from drcore.errors import JobError

_COLUMNS = {
    "file": ["id_code", "image", "filename", "path"],
    "grade": ["diagnosis", "level"],
    "patient": ["patient_id", "mrn"],
    "visit": ["taken_on", "date", "study_date"],
    "eye": [],
    "source": [],
    "split": [],
    "eyeq_quality": [],
    "deepdrid_quality": [],
    "gradable": [],
    "camera": [],
    "retinopathy": [],
    "oedema": ["edema", "dme"],
    "other_disease": [],
    "disc_x": [],
    "disc_y": [],
    "fovea_x": [],
    "fovea_y": [],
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
_NO_GRADE = {"", "u", "ungradable", "ungradeable"}
_WITHOUT_A_GRADE = ("retinopathy", "oedema", "other_disease", "gradable", "fovea_x")
_EVERY_KIND = 15  # of lesion, as mask bits
_YES, _NO = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no")
_IDLE_WORDS = {"grade", "class", "level", "dr", "npdr", "retinopathy"}


@dataclass(frozen=True, kw_only=True)
class Example:
    path: Path
    grade: int | None
    """Like each label below, None where it is not known."""
    patient: str
    visit: str = ""
    eye: Eye | None = None
    source: str = ""
    split: str = ""
    gradable: bool | None = None
    fundus: bool = True
    camera: str = ""
    retinopathy: bool | None = None
    """Of any grade. For sets that give no grades."""
    oedema: bool | None = None
    other_disease: bool | None = None
    disease: str = ""
    """The other disease, in the labels' own words."""
    disc: tuple[float, float] | None = None
    fovea: tuple[float, float] | None = None
    """As fractions of the picture's width and height once examined; until then, in pixels."""
    marked: int = 0
    """The bits of the kinds of lesion that its mask shows, if it has a mask."""
    named: bool = True
    """False when `patient` is only a guess from the file's name."""
    digest: str = ""
    height: int = 0

    @property
    def referable(self) -> bool:
        return self.grade is not None and Grade(self.grade).referable

    def can_host(self, side: int) -> bool:
        """Whether it is healthy, and sharp enough for another eye's lesions not to stand out."""
        healthy = self.grade == 0 and not self.other_disease
        return healthy and self.gradable is not False and self.height >= side

    def told_by(self, header: Header) -> "Example":
        """Takes from a DICOM header what the labels leave out."""
        who, eyes = header.identity, set(header.eyes)
        return replace(
            self,
            patient="/".join(who.patient) if who.patient and not self.named else self.patient,
            visit=self.visit or str(who.taken_on or ""),
            eye=self.eye or (eyes.pop() if len(eyes) == 1 else None),
        )


def read_labels(path: Path, *, ungraded: bool = False) -> list[Example]:
    """From a CSV, or from a folder with a folder for each grade.

    `ungraded` keeps the rows that have no grade but some other label.
    """
    listed = list(_from_folders(path) if path.is_dir() else _from_rows(path, ungraded=ungraded))
    if not (examples := [each for each in listed if each]):
        raise JobError(f"{path} lists no graded photographs.")
    if len(examples) < len(listed):
        left_out = f"{len(listed) - len(examples):,}"
        logging.getLogger(__name__).warning(
            "Left out, as ungradable or with no grade: %s of %s.", left_out, path
        )
    return examples


def _from_folders(root: Path) -> Iterator[Example | None]:
    for path in sorted(root.rglob("*")):
        *folders, _ = names = path.relative_to(root).parts
        hidden = any(name.startswith((".", "__MACOSX")) for name in names)
        if hidden or path.suffix.lower() not in _SUFFIXES[1:]:
            continue
        if _NO_GRADE & {name.lower() for name in folders}:
            yield None
            continue
        grades = {grade for name in folders if (grade := _grade_named(name)) is not None}
        if len(grades) != 1:
            raise JobError(f"{path} must lie under one folder named for a grade: 0 to 4, or mild.")
        split = next(filter(None, (_SPLITS.get(name.lower()) for name in folders)), "")
        # A patient's two eyes may lie under different grades.
        patient, eye = _named("/".join(name for name in names if _grade_named(name) is None))
        patient = patient if eye else "/".join(names)
        yield Example(
            path=path, grade=grades.pop(), patient=patient, named=False, eye=eye, split=split
        )


def _grade_named(folder: str) -> int | None:
    words = re.findall(r"[a-z]+|\d+", folder.lower())
    said = {_GRADE_WORDS[word] for word in words if word in _GRADE_WORDS}
    known = all(word in _GRADE_WORDS or word in _IDLE_WORDS for word in words)
    return said.pop() if known and len(said) == 1 else None


def _named(file: str) -> tuple[str, Eye | None]:
    """10_left.jpeg or P7/OD.png gives a patient and an eye. Any other file is its own patient."""
    if named := re.fullmatch(r"(.+)[ _/-](left|right|od|os|l|r)([ _-]?\d)?(\.\w+)?", file, re.I):
        return named[1], EYE_MARKS[named[2].lower()]
    return file, None


def _from_rows(path: Path, *, ungraded: bool) -> Iterator[Example | None]:
    rows = list(read_rows(path, _COLUMNS, ["file", "grade"]))
    # Beside EyeQ's labels, `gradable` is Voets's, which refuses many usable photographs.
    with_eyeq = {row["source"] for _, row in rows if row["eyeq_quality"]}
    diseases_named = any(row["other_disease"] for _, row in rows)
    for line, row in rows:
        grade = re.fullmatch(r"([0-4])([.,]0+)?([eE][+-]?0+)?", row["grade"])
        if row["grade"].lower() in _NO_GRADE:
            if not (ungraded and any(row[name] for name in _WITHOUT_A_GRADE)):
                yield None
                continue
        elif not grade:
            raise JobError(f"{path}, line {line}: the grade {row['grade']!r} is not 0 to 4.")
        if not (photograph := _find(path.parent, row["file"])):
            raise JobError(f"{path}, line {line}: there is no file {row['file']!r} beside it.")
        if (split := _SPLITS.get(row["split"].lower().rstrip("."))) is None:
            raise JobError(f"{path}, line {line}: the split is not train, val, test or unused.")
        patient, eye = _named(row["file"].replace("\\", "/"))
        where = f"{path}, line {line}"
        try:
            eye = parse_eye(row["eye"]) if row["eye"] else eye
        except ValueError as error:
            raise JobError(f"{where}: {error}.") from None
        gradable = _gradable(row, trusted=row["source"] not in with_eyeq)
        other = row["other_disease"].lower() not in ("", *_NO)
        yield Example(
            path=photograph,
            grade=int(grade[1]) if grade else None,
            patient=row["patient"] or patient,
            named=bool(row["patient"]),
            visit=row["visit"],
            eye=eye,
            source=row["source"],
            split=split,
            gradable=gradable,
            camera=row["camera"],
            retinopathy=_yes_or_no(row, "retinopathy", where),
            oedema=_yes_or_no(row, "oedema", where),
            other_disease=other if other or (diseases_named and gradable is not False) else None,
            disease=row["other_disease"].lower() if other else "",
            disc=_point(row, "disc", where),
            fovea=_point(row, "fovea", where),
        )


def _yes_or_no(row: dict[str, str], column: str, where: str) -> bool | None:
    said = row[column].lower()
    if said and said not in _YES + _NO:
        raise JobError(f"{where}: {column} is {row[column]!r}, and must be 1, 0 or blank.")
    return said in _YES if said else None


def _point(row: dict[str, str], name: str, where: str) -> tuple[float, float] | None:
    x, y = row[f"{name}_x"], row[f"{name}_y"]
    try:
        return (float(x), float(y)) if x or y else None
    except ValueError:
        raise JobError(f"{where}: {name}_x and {name}_y must both be numbers.") from None


def select(examples: list[Example], *, split: str | None, source: str | None) -> list[Example]:
    chosen = [
        each
        for each in examples
        if (split is None or _SPLITS.get(split.lower()) == each.split)
        and (source is None or source.casefold() == each.source.casefold())
    ]
    if not chosen:
        raise JobError("No row of the labels has that split and source.")
    return chosen


def read_marked(path: Path) -> list[Example]:
    """Photographs that each have a lesion mask beside them, named NAME.mask.png."""
    examples = []
    columns: dict[str, list[str]] = {"file": [], "split": [], "source": [], "marked": []}
    for line, row in read_rows(path, columns, ["file", "split"]):
        if not re.fullmatch(r"[0-9]{0,3}", row["marked"]):
            raise JobError(f"{path}, line {line}: marked must be a sum of mask bits, such as 15.")
        examples.append(
            Example(
                path=path.parent / row["file"],
                grade=None,
                patient=row["file"],
                source=row["source"],
                split=row["split"].lower(),
                marked=int(row["marked"] or _EVERY_KIND) & _EVERY_KIND,
            )
        )
    return examples


def _find(folder: Path, name: str) -> Path | None:
    # Kaggle's lists leave out the suffix and the folder.
    name = name.replace("\\", "/")
    folders = (folder, folder / "train_images")
    candidates = (place / (name + suffix) for place in folders for suffix in _SUFFIXES)
    return next((path for path in candidates if path.is_file()), None)


def _gradable(row: dict[str, str], *, trusted: bool) -> bool | None:
    if row["eyeq_quality"]:
        return row["eyeq_quality"].lower() != "reject"
    if trusted and row["gradable"].lower() in _NO:
        return False
    # DeepDRiD marks many usable photographs as poor, so only its praise is taken.
    praise = (row["deepdrid_quality"] or row["gradable"]).lower()
    return True if praise in _YES else None
