"""What a network is made of, as data. Recipes and model cards both hold one."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from drcore.imaging.methods import Normalisation


class Record(BaseModel):
    """Read from a file, so a misspelt name is an error and not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Architecture(Record):
    backbone: str
    """A timm model name."""
    size: int = Field(ge=32, le=2048, multiple_of=32)
    normalisation: Normalisation
    fine_channels: int = Field(default=0, ge=0)
    """When set, the last two stages merge into this many channels at twice the resolution."""
    top_cells: int = Field(default=0, ge=0)
    """When set, each channel's strongest cells are pooled too, so one small lesion counts."""
    hidden: tuple[int, ...] = ()
    activation: Literal["relu", "hardswish"] = "relu"
    dropout: float = Field(default=0.2, ge=0, lt=1)
    output: Literal["ordinal", "softmax", "gate"]
    """Logits for grade at least 1 to 4; for each grade; or for not fundus and ungradable."""

    @property
    def logits(self) -> int:
        return {"ordinal": 4, "softmax": 5, "gate": 2}[self.output]
