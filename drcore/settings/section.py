"""What every group of settings shares."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo


def _from_home(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("home", ""), path.expanduser()).resolve()


Location = Annotated[Path, AfterValidator(_from_home)]
"""A relative path starts at the home folder, so it means the same wherever a command is run."""

OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Texts = Annotated[tuple[str, ...], OneOrMore]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)
