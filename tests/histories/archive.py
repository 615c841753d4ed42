"""Files that describe a photograph in place of holding one, so that a history plays quickly."""

import pickle
from dataclasses import dataclass
from datetime import date
from types import SimpleNamespace

import numpy as np

from drcore.clinical.finding import Finding, Result, Scores
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye, Header, Identity
from tests.pictures import encoded

PREVIEW = encoded(np.zeros((8, 8, 3), np.uint8))


@dataclass(frozen=True)
class Described:
    number: int
    patient: str
    name: str
    day: date | None
    eye: Eye | None
    outcome: Outcome
    grades: tuple[int, int]
    """By each of two models."""
    study: str
    cut: bool = False
    oedema: bool | None = None

    @property
    def digest(self):
        return f"photograph{self.number:04}"

    def as_bytes(self):
        return pickle.dumps(self)


class DescribedScreener:
    grader = SimpleNamespace(batch=8)

    def __init__(self, model):
        self.model, self.bundle = model, SimpleNamespace(version=f"model-{model}")

    def check(self):
        """It has no network that could be broken."""

    def screen(self, paths):
        for path in paths:
            if path.exists():
                yield self._finding(pickle.loads(path.read_bytes()))
            else:
                yield Finding(outcome=Outcome.UNREADABLE, reason="gone", may_pass=True)

    def _finding(self, file):
        header = Header(
            identity=Identity(patient_id=file.patient, patient_name=file.name, taken_on=file.day),
            eyes=(file.eye,) if file.eye else (),
            study=file.study,
            instance=f"1.{file.number}",
        )
        if file.cut:
            return Finding(outcome=Outcome.UNREADABLE, reason="cut short", header=header)
        grade = Grade(file.grades[self.model])
        scores = Scores(
            grade=grade,
            probabilities=tuple(float(each == grade) for each in Grade),
            unsure=False,
            ungradable_probability=0,
            not_fundus_probability=0,
            oedema_probability=None if file.oedema is None else float(file.oedema),
            oedema=file.oedema,
        )
        result = Result(
            digest=file.digest,
            model=self.bundle.version,
            scores=scores,
            preview=PREVIEW,
            heatmap=bytes(4),
            peak=(0, 0),
        )
        return Finding(outcome=file.outcome, header=header, result=result)
