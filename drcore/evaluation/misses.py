"""Keeps the pictures of the worst misses only, so that a large evaluation fits in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import nlargest

from drcore.clinical.grades import Grade
from drcore.evaluation.summary import Case

_MISSED, _FALSE_ALARMS = 12, 6


class Misses:
    def __init__(self) -> None:
        self.missed: list[Case] = []
        """Graded too low: those not referred first, and the sickest of them first."""
        self.false_alarms: list[Case] = []

    def sift(self, cases: Iterable[Case]) -> Iterator[Case]:
        """Passes each case on without its pictures."""
        for case in cases:
            if (result := case.finding.result) and case.scores:
                truth, shown = Grade(case.example.grade or 0), case.scores.grade
                if truth.referable and shown < truth:
                    self.missed = nlargest(_MISSED, [*self.missed, case], _harm)
                elif shown.referable and not truth.referable:
                    self.false_alarms = nlargest(_FALSE_ALARMS, [*self.false_alarms, case], _alarm)
                bare = replace(result, preview=b"", heatmap=b"")
                case = Case(case.example, replace(case.finding, result=bare))
            yield case


def _harm(case: Case) -> tuple[bool, int, float]:
    scores = case.scores
    assert scores
    gap = (case.example.grade or 0) - (scores.grade if scores.grade.referable else 0)
    return not scores.grade.referable, gap, -scores.referable_probability


def _alarm(case: Case) -> tuple[int, float]:
    scores = case.scores
    assert scores
    return scores.grade - (case.example.grade or 0), scores.referable_probability
