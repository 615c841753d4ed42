"""Lists a study's instances, and says which of them can be fundus photographs."""

from contextlib import suppress
from dataclasses import dataclass, field

from pydicom.uid import UID

from drcore.imaging.dicom import STILL_PHOTOGRAPHS, read_dataset, text_of
from drcore.imaging.own import is_own_uid
from drcore.settings.archives import PacsArchive
from scheduler.intake.pacs.client import Level, Row
from scheduler.intake.pacs.pool import Pool
from scheduler.intake.pacs.studies import Study, count_in
from scheduler.peers import PeerError

_OF_SERIES = ("SeriesInstanceUID", "Modality", "NumberOfSeriesRelatedInstances")
_OF_INSTANCES = ("SOPInstanceUID", "SOPClassUID", "SeriesInstanceUID", "Modality")
_SMALL_STUDY = 50  # instances


@dataclass
class Contents:
    instances: dict[str, Row] = field(default_factory=dict)
    """By UID. Those of series that are ruled out whole may be left out."""
    whole: bool = True

    def add(self, row: Row) -> None:
        if row["SOPInstanceUID"] and row["SeriesInstanceUID"]:
            self.instances[row["SOPInstanceUID"]] = row
        else:
            self.whole = False


def may_hold_photographs(study: Study, archive: PacsArchive) -> bool:
    return any(_is_wanted(each, archive) for each in study.modalities or [""])


def ruled_out(row: Row, archive: PacsArchive) -> str:
    """Why a series or an instance is not fetched. What the PACS leaves unsaid rules nothing out."""
    if is_own_uid(row["SeriesInstanceUID"]) or is_own_uid(row.get("SOPInstanceUID", "")):
        return "drscreen's own results"
    if not _is_wanted(row["Modality"], archive):
        return f"modality {row['Modality']}"
    kind = row.get("SOPClassUID")
    return UID(kind).name if kind and kind not in STILL_PHOTOGRAPHS else ""


class Lister:
    def __init__(self, pacs: Pool) -> None:
        self.pacs = pacs
        self._by_series_only = False

    def contents(self, study: Study, cap: int | None) -> Contents:
        """Checked against the PACS's own counts, or where it gives none, against its cap."""
        try:
            return self._at_once(study) or self._by_series(study, cap)
        except PeerError:
            self.pacs.check_alive()
        try:
            return self._by_series(study, cap)
        except PeerError:
            self.pacs.check_alive()
            return Contents(whole=False)

    def retrieved(self, study: Study) -> Contents:
        """The last resort for a list that is cut off, since no cap applies to a retrieval."""
        contents = Contents()

        def note(data: bytes) -> None:
            with suppress(Exception):  # pydicom raises many kinds for a damaged header
                dataset = read_dataset(data, pixels=False)
                contents.add({name: text_of(dataset, name) for name in _OF_INSTANCES})

        try:
            refusal = self.pacs.fetch(study.uid, "", (), note)
        except PeerError:
            self.pacs.check_alive()
            refusal = "it broke off"
        contents.whole = not refusal or len(contents.instances) == study.count
        return contents

    def _at_once(self, study: Study) -> Contents | None:
        """One query and not one for each series. A strict PACS refuses it, or gives nothing."""
        if self._by_series_only or not study.count or study.count > _SMALL_STUDY:
            return None
        self._by_series_only, contents = True, Contents()
        match = {"StudyInstanceUID": study.uid}
        for row in self.pacs.find(Level.IMAGE, match, _OF_INSTANCES).rows:
            contents.add(row)
        self._by_series_only = not contents.instances
        return contents if contents.whole and len(contents.instances) == study.count else None

    def _by_series(self, study: Study, cap: int | None) -> Contents:
        match = {"StudyInstanceUID": study.uid}
        answer = self.pacs.find(Level.SERIES, match, _OF_SERIES)
        contents = Contents(whole=bool(answer.rows) and not answer.cut)
        counts = []
        for series in answer.rows:
            count = count_in(series, "NumberOfSeriesRelatedInstances")
            if not ruled_out(series, self.pacs.archive):
                inside = match | {"SeriesInstanceUID": series["SeriesInstanceUID"]}
                found = self.pacs.find(Level.IMAGE, inside, _OF_INSTANCES[:2])
                for row in found.rows:
                    contents.add(series | row)
                listed = len(found.rows)
                contents.whole &= not found.cut and _is_all(listed, listed, count, cap)
                count = count or listed
            counts.append(count)
        total = sum(filter(None, counts))
        contents.whole &= _is_all(len(counts), total, study.count if all(counts) else None, cap)
        return contents


def _is_all(rows: int, instances: int, expected: int | None, cap: int | None) -> bool:
    return instances >= expected if expected else not (cap and rows >= cap)


def _is_wanted(modality: str, archive: PacsArchive) -> bool:
    return not modality or modality.upper() in map(str.upper, archive.modalities)
