"""What a network is made of, as data. Recipes and model cards both hold one."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from drcore.clinical.finding import LesionKind
from drcore.imaging.methods import Normalisation

CAUSES = ("blurred", "dark", "hazy", "covered")
"""A gate's names for why a photograph is ungradable."""
_VIEW = ("several", "wrong_colours", "too_wide", "too_narrow", "no_macula", "no_disc", "right_eye")
# The extras and the maps that each kind of network may have.
_OUTPUTS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "ordinal": (("oedema", "other_disease"), ()),
    "softmax": ((), ()),
    "gate": (CAUSES + _VIEW, ("disc", "fovea")),
    "lesions": ((), tuple(LesionKind)),
}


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
    output: Literal["ordinal", "softmax", "gate", "lesions"]
    """Logits for grade at least 1 to 4; for each grade; for not fundus and ungradable; or for
    the strongest lesion in each map."""
    extras: tuple[str, ...] = ()
    """Further logits, by name, after those of `output`."""
    maps: tuple[str, ...] = ()
    """Maps of logits, by name, which the network gives in place of Grad-CAM."""
    heatmap: Literal["evidence", "jet"] = "evidence"
    """As strong as disease is likely; or the first paper's, always at full strength and in JET
    colours, from MobileNetV3's last convolution before its normalisation."""

    @model_validator(mode="after")
    def _jet_fits(self) -> Self:
        plain = self.backbone.startswith("mobilenetv3") and not self.fine_channels + self.top_cells
        if self.heatmap == "jet" and not plain:
            raise ValueError("a jet heatmap needs MobileNetV3, without fine_channels or top_cells")
        return self

    @model_validator(mode="after")
    def _outputs_are_known(self) -> Self:
        extras, maps = _OUTPUTS[self.output]
        if unknown := (set(self.extras) - set(extras)) | (set(self.maps) - set(maps)):
            raise ValueError(f"{self.output} output has nothing named {min(unknown)}")
        named = {*self.extras, *self.maps}
        if self.output == "gate" and named and named != {*extras, *maps}:
            raise ValueError("a gate has all of its extras and maps, or none")
        if (self.maps and not self.fine_channels) or (self.output == "lesions" and not self.maps):
            raise ValueError("maps need fine_channels, and lesions output needs maps")
        return self

    def extends(self, earlier: "Architecture") -> bool:
        """Whether it can start from the other's weights."""
        alike = earlier.model_copy(update={"size": self.size, "extras": self.extras}) == self
        return alike and self.extras[: len(earlier.extras)] == earlier.extras

    @property
    def logits(self) -> tuple[str, ...]:
        """Their names, in order."""
        usual = {
            "ordinal": tuple(f"at_least_{grade}" for grade in range(1, 5)),
            "softmax": tuple(f"grade_{grade}" for grade in range(5)),
            "gate": ("not_fundus", "ungradable"),
            "lesions": self.maps,
        }
        return usual[self.output] + self.extras
