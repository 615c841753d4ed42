"""Whose eye a file shows, and on which day."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from pathlib import PurePosixPath


class Eye(StrEnum):
    RIGHT = "right"
    LEFT = "left"


_PLAIN_MARKS = {"right": Eye.RIGHT, "od": Eye.RIGHT, "left": Eye.LEFT, "os": Eye.LEFT}
# In a bare file name these could be a patient's initials, so they count only as a stated eye.
_SHORT_MARKS = {"r": Eye.RIGHT, "re": Eye.RIGHT, "l": Eye.LEFT, "le": Eye.LEFT}
EYE_MARKS = _PLAIN_MARKS | _SHORT_MARKS
_NO_ONE_EYE = {"", "unknown", "?", "ou", "b", "both"}


def parse_eye(text: str) -> Eye | None:
    """An eye as people state it. None where the text says that it is unknown, or both."""
    mark = text.lower().replace(".", "").strip().removesuffix("eye").strip(" _-")
    if mark not in EYE_MARKS and mark not in _NO_ONE_EYE:
        raise ValueError("the eye is not left, right, L, R, OS or OD")
    return EYE_MARKS.get(mark)


@dataclass(frozen=True, kw_only=True)
class Identity:
    """Empty text and None mean unknown."""

    patient_id: str = ""
    issuer: str = ""
    patient_name: str = ""
    birth_date: date | None = None
    taken_on: date | None = None
    eye: Eye | None = None
    disputed: bool = False
    """The file's header and the manifest name different patients."""

    @property
    def patient(self) -> tuple[str, str] | None:
        return (self.issuer, self.patient_id) if self.patient_id else None


@dataclass(frozen=True, kw_only=True)
class Header:
    """What a file says about itself."""

    kind: str = ""
    identity: Identity = Identity()
    eyes: tuple[Eye, ...] = ()
    """Every sign of laterality. Both are there when the signs conflict."""
    study: str = ""
    series: str = ""
    instance: str = ""
    accession: str = ""
    study_date: date | None = None
    institution: str = ""
    station: str = ""
    camera: str = ""


def eye_marks(path: str) -> set[Eye]:
    """The eyes named by a file's name, or by a folder called after one."""
    name = PurePosixPath(path)
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.name))
    marks = [word.lower().removesuffix("eye").strip(" _-") for word in (*words, name.parent.name)]
    return {_PLAIN_MARKS[mark] for mark in marks if mark in _PLAIN_MARKS}


def identify(
    path: str, header: Header, listed: Identity, patterned: Identity, issuer: str
) -> Identity:
    """Trusts the header first, then the manifest, then the path pattern."""
    everyone = (header.identity, listed, patterned)
    first = next((source for source in everyone if source.patient_id), Identity())
    # One patient's name or date must not be lent to another's ID.
    sources = [source for source in everyone if source.patient_id in ("", first.patient_id)]
    eyes = {*header.eyes, *eye_marks(path), *(source.eye for source in everyone if source.eye)}
    return Identity(
        patient_id=first.patient_id,
        issuer=_first_text(source.issuer for source in sources) or issuer,
        patient_name=_first_text(source.patient_name for source in sources),
        birth_date=next((source.birth_date for source in sources if source.birth_date), None),
        taken_on=next((source.taken_on for source in sources if source.taken_on), None),
        eye=eyes.pop() if len(eyes) == 1 else None,
        disputed=listed.patient_id not in ("", first.patient_id),
    )


def reassigned(identity: Identity, correction: Identity) -> Identity:
    """A person's word beats every other source. The old name goes with the old ID."""
    moved = correction.patient_id not in ("", identity.patient_id)
    if moved:
        identity = replace(identity, patient_name="", birth_date=None)
    stated = {name: value for name, value in vars(correction).items() if value}
    return replace(
        replace(identity, **stated), disputed=identity.disputed and not correction.patient
    )


def _first_text(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")
