"""What screening can say about one file."""

from enum import IntEnum, StrEnum


class Grade(IntEnum):
    """The International Clinical Diabetic Retinopathy scale."""

    NONE = 0
    MILD = 1
    MODERATE = 2
    SEVERE = 3
    PROLIFERATIVE = 4

    @property
    def words(self) -> str:
        return (
            "No apparent retinopathy",
            "Mild non-proliferative retinopathy",
            "Moderate non-proliferative retinopathy",
            "Severe non-proliferative retinopathy",
            "Proliferative retinopathy",
        )[self]

    @property
    def referable(self) -> bool:
        return self >= Grade.MODERATE


class Outcome(StrEnum):
    GRADED = "graded"
    """A fundus photograph good enough to trust."""
    UNGRADABLE = "ungradable"
    """A fundus photograph too poor to clear. Its grade can only raise urgency."""
    NOT_FUNDUS = "not_fundus"
    """A picture of something else."""
    UNSUPPORTED = "unsupported"
    """Recognised, and out of scope."""
    UNREADABLE = "unreadable"
    """Damaged, over a limit, or it crashed the decoder."""
    DUPLICATE = "duplicate"
    """The same picture is already screened, for the same patient or for none."""
    WAITING = "waiting"
    """Found and not finished."""

    @property
    def words(self) -> str:
        return self.replace("_", " ")
