"""What a person may record on a referral."""

from datetime import date, timedelta

from drcore.clinical.corrections import written
from drcore.clinical.referral import Step
from drcore.errors import NotAllowed

_FURTHEST = timedelta(days=3 * 365)  # ahead of today, and back where the photograph is undated


def check_step(
    step: Step, day: date | None, note: str, photographed: date | None, today: date
) -> None:
    if step is Step.CLOSE and not note:
        raise NotAllowed("Give a reason for closing the referral.", field="note")
    if step in (Step.BOOK, Step.SEE) and (fault := _fault_of(day, step, photographed, today)):
        raise NotAllowed(fault, field="day")


def _fault_of(day: date | None, step: Step, photographed: date | None, today: date) -> str:
    if not day:
        return "Give the day of the appointment."
    if step is Step.SEE and day > today:
        return "A patient cannot have been seen in the future."
    if photographed and day < min(photographed, today):
        return (
            f"{written(day)} is before the photograph, which was taken on {written(photographed)}."
        )
    if day > today + _FURTHEST or (not photographed and day < today - _FURTHEST):
        return f"{written(day)} is over three years away. Check the year."
    return ""
