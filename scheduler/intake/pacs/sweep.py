"""Brings the database's list of a PACS's photographs up to date. It asks for no pixels."""

from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from drcore.errors import JobError
from drcore.store import archives, pacs, site
from drcore.store.archives import KnownArchive
from drcore.store.columns import now
from drcore.store.database import Database
from drcore.store.pacs import Listed, Listing
from scheduler.intake.pacs.instances import Lister, may_hold_photographs, ruled_out
from scheduler.intake.pacs.paging import CUT_OFF, Pager
from scheduler.intake.pacs.pool import Pool
from scheduler.intake.pacs.studies import Study, look_up
from scheduler.intake.sweep import batches

_BATCH = 25  # studies
_RECHECKED = 500  # unchanged studies a sweep, since a swapped instance leaves the count the same


class Sweep:
    """One pass. A study that is as it was is not listed again, so a killed sweep resumes."""

    def __init__(
        self,
        database: Database,
        pool: Pool,
        known: KnownArchive,
        longest: int,
        stopping: Callable[[], bool],
    ) -> None:
        self.database, self.pool, self.known = database, pool, known
        self.pager, self.lister = Pager(pool, longest, stopping), Lister(pool)
        self.stopping, self.started = stopping, now()
        self._first_recent = date.today() - timedelta(days=pool.archive.recent_days)
        self._recheck_until: datetime | None = None
        self._unlisted = 0
        with database.read() as connection:
            self._retried = pacs.studies_to_retry(connection, known.id)

    def recent(self) -> None:
        tomorrow = date.today() + timedelta(days=1)  # a camera's clock may be ahead
        self._take(self.pager.between(self._first_recent, tomorrow))
        if doubt := self._doubt():
            self._note(doubt)

    def whole(self) -> None:
        with self.database.read() as connection:
            held = archives.count_present(connection, self.known.id)
            if self.known.swept_at:
                self._recheck_until = pacs.longest_unlisted(connection, self.known.id, _RECHECKED)
        if not self._take(self.pager.everything()):
            return
        if held and not (self.pager.found or self.pager.in_doubt):
            raise JobError(
                f"{self.known.name} lists no studies, but held {held:,} photographs at the last "
                "sweep. Has drscreen's access to it changed?"
            )
        self._note_vanished()
        self._note(self._doubt())
        with self.database.write() as connection:
            archives.note_swept(connection, self.known.id, ())

    def _take(self, studies: Iterable[Study]) -> bool:
        """Says whether it got to the end."""
        for some in batches(studies, _BATCH):
            if self.stopping():
                return False
            wanted = [each for each in some if may_hold_photographs(each, self.pool.archive)]
            with self.database.read() as connection:
                before = pacs.listed(connection, self.known.id, [each.uid for each in wanted])
            due = [each for each in wanted if self._is_due(each, before.get(each.uid))]
            if listings := [(each, self._list(each, before.get(each.uid))) for each in due]:
                self.database.retrying(partial(self._record, listings))
        return not self.stopping()

    def _summary(self, study: Study) -> int:
        return pacs.number(study.version, study.count, self.pool.archive.modalities)

    def _is_due(self, study: Study, before: Listed | None) -> bool:
        if not before or not study.count or before.summary != self._summary(study):
            return True
        old = self._recheck_until and before.listed_at <= self._recheck_until
        return bool(old) or study.uid in self._retried

    def _list(self, study: Study, before: Listed | None) -> Listing:
        summary = self._summary(study)
        contents = self.lister.contents(study, self.pager.cap)
        found, whole = contents.instances, contents.whole
        if not whole and not (study.count and before and before.summary == summary):
            retrieved = self.lister.retrieved(study)
            found |= retrieved.instances
            if not retrieved.whole:
                self._unlisted += 1
                summary = 0  # so that every sweep tries again
        return Listing(
            study=study.uid,
            summary=summary,
            version=study.version,
            series_of={
                uid: row["SeriesInstanceUID"]
                for uid, row in found.items()
                if not ruled_out(row, self.pool.archive)
            },
            whole=whole,
        )

    def _record(self, listings: list[tuple[Study, Listing]], connection: Connection) -> None:
        for study, listing in listings:
            backlog = not self.known.swept_at and study.day < f"{self._first_recent:%Y%m%d}"
            pacs.record(connection, self.known, listing, self.started, backlog)

    def _note_vanished(self) -> None:
        """Each is asked for by its UID first, since not being found proves nothing."""
        with self.database.read() as connection:
            present = pacs.present_studies(connection, self.known.id)
            unseen = [uid for uid in present if not self.pager.saw(uid)]
        for uid in unseen:
            if found := look_up(self.pool, uid):
                self._take(found)
            elif found is not None:
                with self.database.write() as connection:
                    pacs.mark_study_missing(connection, self.known.id, uid)

    def _doubt(self) -> str:
        if self._unlisted:
            return (
                f"Studies that {self.known.name} neither lists nor sends in full: "
                f"{self._unlisted:,}. Photographs may be missed. See its own log."
            )
        return f"{self.known.name} {CUT_OFF}" if self.pager.in_doubt else ""

    def _note(self, doubt: str) -> None:
        with self.database.write() as connection:
            site.set_fault(connection, f"listing archive {self.known.id}", doubt)
