"""`drscreen grade`: files in, a line for each photograph out, with no database."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from drcore.archives.paths import printable
from drcore.clinical.finding import Finding, Result
from drcore.clinical.grades import Outcome
from drcore.clinical.policy import assess, photograph_of
from drcore.errors import JobError
from drcore.store.disk import atomic_file
from drscreen.terminal import plain
from scheduler.intake.walk import Walk

_NAMED_OUTPUTS = (
    "oedema_probability",
    "oedema",
    "other_disease_probability",
    "other_disease",
    "macula_seen",
    "eye_seen",
    "disc",
    "fovea",
)


def files_in(paths: Sequence[Path], home: Path) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            walk = Walk(path.resolve(), (), home)
            yield from sorted(path / entry.path for entry in walk)
            yield from (path / folder for folder, _ in walk.unread)
        elif path.exists() or path.is_symlink():
            yield path
        else:
            raise JobError(f"{path} does not exist.")


def as_json(path: Path, finding: Finding) -> dict[str, Any]:
    result = finding.graded
    lesions = result.scores.lesions if result else None
    return {
        "path": printable(str(path)),
        "frame": finding.frame,
        "outcome": finding.outcome,
        "reason": finding.reason,
        "urgency": _urgency(finding),
        "grade": result and result.scores.grade,
        "probabilities": result and result.scores.probabilities,
        "referable_probability": result and result.scores.referable_probability,
        "heatmap_peak": result and result.peak,
        "unsure": result and result.scores.unsure,
        **{name: result and getattr(result.scores, name) for name in _NAMED_OUTPUTS},
        "lesions": lesions and [{"kind": each.kind, "box": each.box} for each in lesions],
        "model": result and result.model,
    }


def _urgency(finding: Finding) -> str | None:
    """What this file alone would give. With no fundus photograph in it, there is no visit."""
    if not finding.graded:
        return None
    return assess([photograph_of(finding)], both_eyes=False).urgency.key


def as_line(path: Path, finding: Finding) -> str:
    said = f"{finding.outcome.words} ({finding.reason})"
    if result := finding.graded:
        scores = result.scores
        grade = f"grade {scores.grade.value}, {scores.grade.words.lower()}"
        chance = f"referable probability {scores.referable_probability:.2f}"
        if finding.outcome is not Outcome.GRADED:
            said += f"; possible {grade}" if scores.grade else ""
        elif scores.unsure:
            said = f"unsure, grade {scores.grade.value} but close to the referral level; {chance}"
        else:
            said = f"{grade}; {chance}"
        said += "; signs of macular oedema" if scores.oedema else ""
        said += "; signs of another disease" if scores.other_disease else ""
        if finding.outcome is Outcome.GRADED and scores.macula_seen is False:
            said += "; the macula is not in view"
    frame = f", frame {finding.frame}" if finding.frame else ""
    return f"{plain(printable(str(path)))}{frame}: {said}"


class Heatmaps:
    """Saves each heatmap under its photograph's name, numbered when names repeat."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._uses: dict[str, int] = {}

    def save(self, path: Path, result: Result) -> Path:
        from drcore.imaging.evidence import marked, outlined, overlay  # OpenCV is slow to import

        stem = path.stem[:100]
        uses = self._uses[stem.casefold()] = self._uses.get(stem.casefold(), 0) + 1
        target = self.folder / f"{stem}.heatmap{f'-{uses}' if uses > 1 else ''}.jpg"
        with atomic_file(target) as file:
            file.write(marked(overlay(result.preview, result.heatmap)))
        if lesions := result.scores.lesions:
            with atomic_file(target.with_suffix(".lesions.jpg")) as file:
                file.write(marked(outlined(result.preview, lesions)))
        return target
