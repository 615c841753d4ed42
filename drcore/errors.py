"""The errors that people see."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class JobError(Exception):
    """Stops a job. Its text names the thing, the cause and, where there is one, the next step."""


class NotAllowed(JobError):
    """What a person asked for is not allowed. Nothing is broken, so a page asks them again."""

    def __init__(self, text: str = "", field: str = "") -> None:
        super().__init__(text)
        self.field = field  # the one that they should put right


class Overtaken(NotAllowed):
    """What they were shown has changed since."""


def explain(error: "ValidationError") -> str:
    """Each wrong field and its fault, on one line. Values stay out: they may be secret."""
    faults = []
    for fault in error.errors():
        if fault["type"] == "default_factory_not_called":
            continue  # only an echo of another fault
        name = ".".join(str(part) for part in fault["loc"])
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            cause = "no such name"
        faults.append(f"{name}: {cause}" if name else cause)
    return "; ".join(faults)
