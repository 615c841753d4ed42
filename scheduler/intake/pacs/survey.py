"""Looks at a PACS without recording anything: for `--dry-run`, `doctor` and the viewer."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from pydicom.uid import UID

from drcore.errors import JobError
from drcore.imaging.dicom import uid_in
from drcore.settings import Settings
from drcore.settings.archives import PacsArchive
from drcore.store.disk import atomic_file
from drcore.store.pacs import Wanted
from scheduler.intake.inventory import Inventory
from scheduler.intake.pacs.client import Level
from scheduler.intake.pacs.fetching import not_sending
from scheduler.intake.pacs.instances import Lister, may_hold_photographs, ruled_out
from scheduler.intake.pacs.paging import CUT_OFF, Pager
from scheduler.intake.pacs.pool import Pool
from scheduler.intake.pacs.studies import RETURNED, studies_in
from scheduler.intake.spool import Spool

_STUDIES_TRIED = 20


def take_inventory(
    settings: Settings, archive: PacsArchive, advance: Callable[[int], object]
) -> Inventory:
    inventory, cut_off = Inventory(), 0
    with closing(Pool(archive, settings)) as pool:
        pager, lister = Pager(pool), Lister(pool)
        for study in pager.everything():
            advance(inventory.kinds.total())
            kinds, listed = inventory.kinds, 0
            if may_hold_photographs(study, archive):
                contents = lister.contents(study, pager.cap)
                listed, cut_off = len(contents.instances), cut_off + (not contents.whole)
                for row in contents.instances.values():
                    if reason := ruled_out(row, archive):
                        kinds[f"not fetched: {reason}"] += 1
                        continue
                    kinds[UID(row["SOPClassUID"]).name or "DICOM"] += 1
                    inventory.years[study.day[:4] or "unknown"] += 1
                    inventory.no_id += not study.rows[0]["PatientID"]
                if not contents.whole:
                    continue
            if (others := (study.count or 0) - listed) > 0:
                kinds["not fetched: other modalities, and drscreen's own results"] += others
    if cut_off:
        inventory.notes.append(
            f"Studies whose lists the PACS cut off: {cut_off:,}. A sweep retrieves those whole, "
            "and finds more than is counted here."
        )
    if pager.in_doubt:
        inventory.notes.append(f"{archive.name} {CUT_OFF}")
    return inventory


def try_out(settings: Settings, archive: PacsArchive) -> str:
    """Queries, and fetches one photograph, since a PACS grants the two apart."""
    Spool(settings).make()
    with closing(Pool(archive, settings)) as pool:
        answer = pool.find(Level.STUDY, {}, RETURNED)
        studies = studies_in(answer.rows) if answer.rows else Pager(pool).everything()
        likely = (each for each in studies if may_hold_photographs(each, archive))
        for study in islice(likely, _STUDIES_TRIED):
            for uid, row in Lister(pool).contents(study, None).instances.items():
                if not ruled_out(row, archive):
                    _fetch_one(pool, study.uid, row["SeriesInstanceUID"], uid)
                    return "it answers queries, and sent a photograph"
    return "it answers queries; no photograph was found to try retrieval with"


@contextmanager
def fetched_again(settings: Settings, archive: PacsArchive, file: Wanted) -> Iterator[Path]:
    """The copy lasts only for the block."""
    with closing(Pool(archive, settings)) as pool:
        data = _fetch_one(pool, file.study, file.series, file.instance)
    with Spool(settings).passing() as folder:
        with atomic_file(path := folder / "original.dcm") as copy:
            copy.write(data)
        yield path


def _fetch_one(pool: Pool, study: str, series: str, instance: str) -> bytes:
    came: list[bytes] = []
    refusal = pool.fetch(study, series, [instance], came.append)
    for data in came:
        if uid_in(data, "SOPInstanceUID") == instance:
            return data
    raise JobError(not_sending(pool.archive, refusal))
