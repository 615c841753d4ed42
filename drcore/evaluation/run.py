"""One bundle's findings on labelled photographs, gathered into an evaluation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from drcore.clinical.finding import Finding
from drcore.errors import JobError
from drcore.evaluation.labels import Example
from drcore.evaluation.misses import Misses
from drcore.evaluation.site_threshold import was_trained_on
from drcore.evaluation.summary import Case, Summary, summarise
from drcore.model.bundle import Bundle


@dataclass(frozen=True)
class Evaluation:
    cases: list[Case]
    misses: Misses
    summary: Summary


def evaluated(
    bundle: Bundle,
    examples: Iterable[Example],
    findings: Iterable[Finding],
    advance: Callable[[int], None],
) -> Evaluation:
    misses, cases = Misses(), []
    pairs = zip(examples, findings, strict=True)
    for case in misses.sift(Case(each.told_by(found.header), found) for each, found in pairs):
        cases.append(case)
        advance(len(cases))
    if not any(case.scores for case in cases):
        raise JobError(
            f"No file gives a picture. {cases[0].example.path}: {cases[0].finding.reason}."
        )
    seen = sum(was_trained_on(case, bundle) for case in cases)
    return Evaluation(
        cases, misses, summarise(cases) | {"model": bundle.version, "trained_on": seen}
    )
