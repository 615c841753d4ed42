"""What a PACS can be asked, in either protocol."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

MOST_ROWS = 1000
"""A query that has more answers is split, so that memory does not grow with the PACS."""

Row = dict[str, str]
"""Values by DICOM keyword, empty where the PACS gave none. A backslash parts several."""
Keep = Callable[[bytes], object]
"""Takes a DICOM file as it arrives."""


class Level(StrEnum):
    STUDY = "STUDY"
    SERIES = "SERIES"
    IMAGE = "IMAGE"


@dataclass(frozen=True)
class Answer:
    rows: list[Row]
    cut: bool = False
    """It is known to be incomplete. One that is not may be incomplete all the same."""
    refusal: str = ""
    """The status, if the query failed."""


class Client(Protocol):
    """One connection. A broken one raises `PeerError`, and opens again when it is next used."""

    def find(self, level: Level, match: Mapping[str, str], returned: Sequence[str]) -> Answer: ...

    def fetch(self, study: str, series: str, instances: Sequence[str], keep: Keep) -> str:
        """As they are stored. With no series, the whole study. Returns any failure's status."""
        ...

    def close(self) -> None: ...
