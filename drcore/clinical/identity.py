"""Whose eye a file shows, and on which day."""

import re
from collections.abc import Iterable, Sequence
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
_PLACEHOLDER = re.compile(
    r"x{3,}|0*|(no|new)(patient|id|name)+|(anon|anonym|anonymous|anonymi[sz]ed|unknown|unidentified"
    r"|none|null|nil|na|tbd|temp|test|demo|dummy|default|emergency|patient)(patient|id|name)*0*"
)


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
    date_doubt: str = ""
    """Why `taken_on` is not trusted."""
    typed_id: str = ""
    """The ID as the file has it, where the patient is known by another spelling."""

    @property
    def day(self) -> date | None:
        """The day of the photograph, if it is trusted."""
        return None if self.date_doubt else self.taken_on

    @property
    def patient(self) -> tuple[str, str] | None:
        return (self.issuer, self.patient_id) if self.patient_id else None


@dataclass(frozen=True, kw_only=True)
class StudyFacts:
    """As the camera wrote them. A PACS may set aside a result that disagrees with its study."""

    patient_name: str = ""
    sex: str = ""
    time: str = ""
    study_id: str = ""
    referring_physician: str = ""
    description: str = ""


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
    sop_class: str = ""
    accession: str = ""
    study_date: date | None = None
    study_facts: StudyFacts = StudyFacts()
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
    everyone = [_without_placeholders(each) for each in (header.identity, listed, patterned)]
    first = next((source for source in everyone if source.patient_id), Identity())
    everyone = [respelt(source, [first]) for source in everyone]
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
        disputed=everyone[1].patient_id not in ("", first.patient_id),
    )


def reassigned(identity: Identity, correction: Identity) -> Identity:
    """A person's word beats every other source. The old name goes with the old ID."""
    moved = correction.patient_id not in ("", identity.patient_id)
    if moved:
        identity = replace(identity, patient_name="", birth_date=None, typed_id="")
    stated = {name: value for name, value in vars(correction).items() if value}
    return replace(
        replace(identity, **stated), disputed=identity.disputed and not correction.patient
    )


def plain_id(patient_id: str) -> str:
    """The same however a clerk types it. Leading zeros stay, since some issuers mean them."""
    return re.sub(r"[\s\u2010-\u2015-]", "", patient_id.casefold())


def respelt(identity: Identity, known: Sequence[Identity]) -> Identity:
    """An ID that is new only in its spelling is a known patient's, if name and birth date agree.

    A spelling that is known stays its own patient: only a person merges two.
    """
    if any(each.patient == identity.patient for each in known):
        return identity
    same = next((each for each in known if _typed_otherwise(identity, each)), None)
    if not same:
        return identity
    return replace(identity, patient_id=same.patient_id, typed_id=identity.patient_id)


def as_typed(identity: Identity) -> Identity:
    return replace(identity, patient_id=identity.typed_id or identity.patient_id, typed_id="")


def _typed_otherwise(one: Identity, other: Identity) -> bool:
    names = [one.patient_name, other.patient_name]
    return (
        bool(one.patient and one.birth_date)
        and (one.issuer, plain_id(one.patient_id)) == (other.issuer, plain_id(other.patient_id))
        and one.birth_date == other.birth_date
        and not any(map(is_placeholder, names))
        and names_agree(names)
    )


def is_placeholder(text: str) -> bool:
    """What cameras, anonymisers and hurried people write where they have no ID or name."""
    return bool(_PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", text.casefold())))


def names_agree(names: Iterable[str]) -> bool:
    """Each has only words that the longest has, in any order and letter case."""
    words = [set(re.findall(r"\w+", name.casefold())) for name in names]
    longest = max(words, key=len, default=set())
    return all(each <= longest for each in words)


def could_be_one_person(one: Identity, other: Identity) -> bool:
    birth_dates = {one.birth_date, other.birth_date} - {None}
    return len(birth_dates) < 2 and names_agree([one.patient_name, other.patient_name])


def is_same_person(one: Identity, other: Identity) -> bool:
    """A real ID, a name or a date of birth is the same, and neither of the last two conflicts."""
    same_id = one.patient_id == other.patient_id and not is_placeholder(one.patient_id)
    named = not (is_placeholder(one.patient_name) or is_placeholder(other.patient_name))
    born = bool(one.birth_date and other.birth_date)
    return (same_id or named or born) and could_be_one_person(one, other)


def _without_placeholders(identity: Identity) -> Identity:
    if not is_placeholder(identity.patient_id):
        return identity
    name = "" if is_placeholder(identity.patient_name) else identity.patient_name
    return replace(identity, patient_id="", patient_name=name)


def _first_text(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")
