"""A study as a PACS describes it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from pydicom import DataElement, Dataset, config
from pydicom.datadict import dictionary_VR

from drcore.clinical.identity import Header
from drcore.imaging.dicom import header_of
from drcore.store.pacs import number
from scheduler.intake.pacs.client import Level, Row
from scheduler.intake.pacs.pool import Pool

_IDENTITY = (
    *("StudyInstanceUID", "PatientID", "IssuerOfPatientID", "PatientName", "PatientBirthDate"),
    *("StudyDate", "AccessionNumber"),
)
_COUNT = "NumberOfStudyRelatedInstances"
RETURNED = (*_IDENTITY, "StudyTime", "ModalitiesInStudy", _COUNT)


@dataclass(frozen=True)
class Study:
    rows: list[Row]
    """Several, where the PACS has filed one study under two patients."""

    @property
    def uid(self) -> str:
        return self.rows[0]["StudyInstanceUID"]

    @property
    def day(self) -> str:
        return self.rows[0]["StudyDate"]

    @property
    def modalities(self) -> set[str]:
        return {each for row in self.rows for each in row["ModalitiesInStudy"].split("\\")} - {""}

    @property
    def count(self) -> int | None:
        """Of instances. A PACS need not say."""
        counts = [count_in(row, _COUNT) for row in self.rows]
        return sum(filter(None, counts)) if all(counts) else None

    @property
    def version(self) -> int:
        return number(sorted([row[name].rstrip("^=") for name in _IDENTITY] for row in self.rows))

    @property
    def header(self) -> Header:
        """For a file that could not be fetched, so that it still counts in its visit."""
        dataset = Dataset()
        for name in _IDENTITY:
            value = self.rows[0][name]
            dataset.add(
                DataElement(name, dictionary_VR(name), value, validation_mode=config.IGNORE)
            )
        return header_of(dataset)


def count_in(row: Row, keyword: str) -> int | None:
    return (int(row[keyword]) or None) if row[keyword].isdecimal() else None


def studies_in(rows: Iterable[Row]) -> list[Study]:
    by_uid = defaultdict(list)
    for row in rows:
        by_uid[row["StudyInstanceUID"]].append(row)
    return [Study(same) for uid, same in by_uid.items() if uid]


def look_up(pacs: Pool, uid: str) -> list[Study] | None:
    """Empty if the PACS does not hold it, and None if it will not say."""
    answer = pacs.find(Level.STUDY, {"StudyInstanceUID": uid}, RETURNED)
    return None if answer.refusal else [each for each in studies_in(answer.rows) if each.uid == uid]
