"""The kinds of preprocessing that a model card can name."""

from enum import StrEnum


class Normalisation(StrEnum):
    LOCAL_CONTRAST = "local_contrast"
    """Removes lighting, colour cast and contrast, which differ between cameras."""
    COLOUR = "colour"
    """Keeps them, because they are what marks a poor photograph."""
    PLAIN = "plain"
    """Every pixel, scaled as for ImageNet: the first paper's."""
    CLAHE = "clahe"
    """The same after contrast-limited histogram equalisation: the second paper's."""
