"""What a grader may sign."""

from collections.abc import Sequence
from dataclasses import replace

from drcore.clinical.policy import worst
from drcore.clinical.reading import EyeGrade, Quality, Reading, proposed_grade
from drcore.clinical.report import Report, keys
from drcore.errors import NotAllowed


def signed_on(report: Report, entered: Reading) -> Reading:
    """What the grader entered, with a record of what they were shown."""
    _check_photographed(report, entered.eyes)
    reading = recorded(report, entered)
    _check(report, reading)
    return reading


def recorded(report: Report, entered: Reading) -> Reading:
    return replace(
        entered,
        eyes=tuple(map(_meant, entered.eyes)),
        proposed=tuple(proposed_grade(eye, report.photographs) for eye in report.eyes),
        seen=tuple(sorted(keys(report.photographs))),
        doubts=report.doubts,
    )


def disagrees(reading: Reading, report: Report) -> bool:
    # Recording a finding is no change. Taking one away is.
    if report.reading and report.reading.refers and not reading.refers:
        return True
    kept = {each.eye for each in reading.eyes if each.oedema}
    if any(each.oedema and each.eye not in kept for each in report.eye_grades):
        return True
    before = {(each.eye, each.quality, each.grade) for each in report.eye_grades}
    regraded = any((each.eye, each.quality, each.grade) not in before for each in reading.eyes)
    urgency = report.assessment.urgency
    lowered = urgency.refers and worst([each.photograph for each in reading.eyes]) < urgency
    return regraded or (lowered and not reading.refers)


def _meant(entered: EyeGrade) -> EyeGrade:
    """Grade 0 says that the eye is clear, which only a gradable photograph can."""
    grades = {Quality.GRADABLE: entered.grade, Quality.UNGRADABLE: entered.grade or None}
    return replace(entered, grade=grades.get(entered.quality))


def _check_photographed(report: Report, eyes: Sequence[EyeGrade]) -> None:
    """A photograph whose file names no eye can stand for either, but not for both."""
    if report.withdrawn:
        raise NotAllowed("A withdrawn visit has nothing to sign.")
    pictured = [each.named_eye for each in report.photographs if each.grade is not None]
    judged = [
        each
        for each in eyes
        if each.quality is Quality.GRADABLE or each.grade is not None or each.oedema
    ]
    if sum(each.eye not in pictured for each in judged) > pictured.count(None):
        raise NotAllowed("An eye with no photograph cannot be graded.")


def _check(report: Report, reading: Reading) -> None:
    if any(each.quality is Quality.GRADABLE and each.grade is None for each in reading.eyes):
        raise NotAllowed("A gradable eye needs a grade.")
    if reading.refer and not reading.other_finding:
        raise NotAllowed("Name the finding that you are referring for.", field="other_finding")
    if not reading.reason and disagrees(reading, report):
        raise NotAllowed("A change needs a reason.", field="reason")
