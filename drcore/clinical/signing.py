"""What a grader may sign."""

from dataclasses import replace

from drcore.clinical.policy import worst
from drcore.clinical.reading import Quality, Reading, proposed_grade
from drcore.clinical.report import Report, keys
from drcore.errors import NotAllowed


def signed_on(report: Report, entered: Reading) -> Reading:
    """What the grader entered, with a record of what they were shown."""
    _check(report, entered)
    return replace(
        entered,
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


def _check(report: Report, reading: Reading) -> None:
    if report.withdrawn:
        raise NotAllowed("A withdrawn visit has nothing to sign.")
    graded = [each for each in reading.eyes if each.quality is Quality.GRADABLE]
    if any(each.grade is None for each in graded):
        raise NotAllowed("A gradable eye needs a grade.")
    pictured = [each.named_eye for each in report.photographs if each.digest]
    if sum(each.eye not in pictured for each in graded) > pictured.count(None):
        raise NotAllowed("An eye with no photograph cannot be graded.")
    if reading.refer and not reading.other_finding:
        raise NotAllowed("Name the finding that you are referring for.")
    if not reading.reason and disagrees(reading, report):
        raise NotAllowed("A change needs a reason.")
