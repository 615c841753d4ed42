"""Gathers what a model learns from, and keeps its splits apart."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from hashlib import sha256
from io import StringIO
from operator import attrgetter
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from drcore.archives.paths import printable
from drcore.errors import JobError
from drcore.evaluation.labels import Example, read_labels, read_marked, select
from drcore.imaging.decode import Source, check_colour
from drcore.imaging.picture import FEWEST_ON_A_SIDE, UnusableFile
from drcore.model.runtime import cores
from drcore.reports.exports import write_csv
from drcore.store.disk import write_text

Advance = Callable[[str, int, int], None]
"""Told the stage, how far it is, and its length."""
_VAL_SHARE = 0.15
_SPLIT_COLUMNS = ("grade", "patient", "visit", "eye", "source", "split")


@dataclass(frozen=True, kw_only=True)
class Data:
    photographs: list[Example]
    marked: list[Example] = field(default_factory=list)
    others: list[Example] = field(default_factory=list)
    """Pictures that are not fundus photographs."""
    unusable: dict[Path, str] = field(default_factory=dict)
    """Files that were left out, with the reason."""

    def for_gate(self) -> list[Example]:
        """A source with no quality labels was graded by people, so it is taken as gradable."""
        labelled = {each.source for each in self.photographs if each.gradable is not None}
        photographs = [
            # Among other diseases are cataracts, of which some hide the retina and some do not.
            each if each.source in labelled or each.other_disease else replace(each, gradable=True)
            for each in self.photographs
        ]
        return photographs + self.others


def read_data(
    labels: Path,
    *,
    source: str | None = None,
    lesions: Path | None = None,
    not_fundus: Path | None = None,
    advance: Advance = lambda *_: None,
) -> Data:
    listed = select(read_labels(labels, ungraded=True), split=None, source=source)
    listed = [each for each in listed if each.split != "unused"]
    if not any(each.split == "val" for each in listed):
        listed = [replace(each, split="") if each.split == "train" else each for each in listed]
    usable, unusable = [], {}
    with ThreadPoolExecutor(cores()) as threads:
        for example, found in zip(listed, threads.map(_examined, listed), strict=True):
            if isinstance(found, Example):
                usable.append(found)
            else:
                unusable[example.path] = found
            advance("Checking the files", len(usable) + len(unusable), len(listed))
    photographs = with_splits(usable)
    for split in ("train", "val"):
        sides = Counter(
            each.referable for each in photographs if each.split == split and each.grade is not None
        )
        if len(sides) < 2:
            raise JobError(
                f"The {split} split of {labels} has {sides[True]} referable photographs and "
                f"{sides[False]} others, and needs both. Files left out: {len(unusable)}."
            )
    others = [
        Example(
            path=path,
            grade=None,
            fundus=False,
            patient=path.name,
            source=path.stem.rstrip("_-0123456789"),
        )
        for path in (sorted(not_fundus.iterdir()) if not_fundus else [])
        if path.suffix.lower() in (".jpg", ".jpeg", ".png")
    ]
    return Data(
        photographs=photographs,
        marked=[each for each in read_marked(lesions) if each.split in ("train", "val")]
        if lesions
        else [],
        others=with_splits(others),
        unusable=unusable,
    )


def write_splits(data: Data, path: Path) -> None:
    """A labels file that says which side each photograph was on."""
    rows = (
        (printable(str(each.path.resolve())), *attrgetter(*_SPLIT_COLUMNS)(each))
        for each in data.photographs
    )
    write_csv(out := StringIO(), ["file", *_SPLIT_COLUMNS], rows)
    write_text(path, out.getvalue())


def with_splits(examples: Sequence[Example]) -> list[Example]:
    """Gives rows with no split one, so that no patient and no picture is on two sides."""
    kin = DisjointSet(each.patient for each in examples)
    first_with: dict[str, Example] = {}
    for each in examples:
        twin = first_with.setdefault(each.digest or str(each.path), each)
        if twin.split and each.split and twin.split != each.split:
            raise JobError(_leak(twin, each, "are the same picture"))
        kin.merge(each.patient, twin.patient)
    families = defaultdict(list)
    for each in examples:
        families[kin[each.patient]].append(each)
    splits = {name: _split_of(family) for name, family in families.items()}
    return [replace(each, split=splits[kin[each.patient]]) for each in examples]


def _split_of(family: list[Example]) -> str:
    given = {each.split: each for each in family if each.split}
    if len(given) > 1:
        one, other, *_ = given.values()
        raise JobError(_leak(one, other, "are of one patient, or of two who share a picture"))
    name = min(each.patient for each in family)
    draw = int.from_bytes(sha256(name.encode()).digest()[:4]) / 2**32
    return next(iter(given), "val" if draw < _VAL_SHARE else "train")


def _leak(one: Example, other: Example, kinship: str) -> str:
    return (
        f"{one.path} ({one.split}) and {other.path} ({other.split}) {kinship}, which would "
        "flatter the model. Put them in one split, or mark one as unused."
    )


def _examined(example: Example) -> Example | str:
    """With its hash and what its header says; or why screening would refuse it."""
    try:
        source = Source(example.path)
        picture = source.decode(FEWEST_ON_A_SIDE)
        check_colour(picture.pixels)
    except UnusableFile as refusal:
        return str(refusal)
    disc, fovea = (
        at and (at[0] / picture.width, at[1] / picture.height)
        for at in (example.disc, example.fovea)
    )
    told = example.told_by(source.header)
    return replace(told, digest=picture.digest, height=picture.height, disc=disc, fovea=fovea)
