"""What a network is made of, as data. Recipes and model cards both hold one."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from drcore.imaging.methods import Normalisation


class Record(BaseModel):
    """Read from a file, so a misspelt name is an error and not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Architecture(Record):
    backbone: str
    """A timm model name."""
    size: int = Field(ge=32, le=2048, multiple_of=32)
    whole_frame: bool = False
    """The picture is squashed as it is, and not cropped to the camera's field."""
    normalisation: Normalisation
    fine_channels: int = Field(default=0, ge=0)
    """When set, the last two stages merge into this many channels at twice the resolution."""
    top_cells: int = Field(default=0, ge=0)
    """When set, each channel's strongest cells are pooled too, so one small lesion counts."""
    hidden: tuple[int, ...] = ()
    activation: Literal["relu", "hardswish"] = "relu"
    dropout: float = Field(default=0.2, ge=0, lt=1)
    """Before the output layer."""
    dropout_between: float = Field(default=0, ge=0, lt=1)
    """Between hidden layers."""
    output: Literal["ordinal", "softmax", "gate"]
    """Logits for grade at least 1 to 4; for each grade; or for not fundus and ungradable."""
    heatmap: Literal["evidence", "jet"] = "evidence"
    """As strong as disease is likely; or the first paper's, always at full strength and in JET
    colours, from MobileNetV3's last convolution before its normalisation."""

    @model_validator(mode="after")
    def _jet_fits(self) -> Self:
        plain = self.backbone.startswith("mobilenetv3") and not self.fine_channels + self.top_cells
        if self.heatmap == "jet" and not plain:
            raise ValueError("a jet heatmap needs MobileNetV3, without fine_channels or top_cells")
        return self

    @property
    def logits(self) -> int:
        return {"ordinal": 4, "softmax": 5, "gate": 2}[self.output]
