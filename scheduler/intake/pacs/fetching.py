"""Fetches the files that wait for it into the spool, and hands them to the workers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection

from drcore.clinical.finding import Finding
from drcore.clinical.grades import Outcome
from drcore.clinical.identity import Header
from drcore.errors import JobError
from drcore.imaging.dicom import uid_in
from drcore.settings.archives import PacsArchive
from drcore.site.home import Site
from drcore.store import pacs
from drcore.store.archives import KnownArchive
from drcore.store.pacs import Wanted
from scheduler.intake.pacs.pool import Pool
from scheduler.intake.pacs.studies import look_up
from scheduler.intake.spool import Spool
from scheduler.peers import PeerError

_BATCH = 32  # files, and the rest of their studies
_POSTPONED_FOR = 60  # seconds
_MOST_BARREN = 3  # batches in a row


@dataclass(frozen=True, kw_only=True)
class _Unsent:
    file: Wanted
    cause: str
    header: Header


class Fetcher:
    def __init__(self, site: Site, pool: Pool, known: KnownArchive) -> None:
        self.database, self.pool, self.known = site.database, pool, known
        self.spool = Spool(site.settings)
        self.spool.make()
        self.fetched = 0
        self._barren, self._cause = 0, ""

    def has_work(self, *, backlog: bool) -> bool:
        with self.database.read() as connection:
            return bool(pacs.to_fetch(connection, self.known.id, 1, backlog=backlog))

    def batch(self, *, backlog: bool) -> bool:
        """False if the spool has no room."""
        with self.spool.turn(self.database):
            with self.database.read() as connection:
                wanted = pacs.to_fetch(connection, self.known.id, _BATCH, backlog=backlog)
            studies = _grouped(wanted, lambda each: each.study)
            with ThreadPoolExecutor(self.pool.archive.connections) as threads:
                outcomes = list(zip(studies, threads.map(self._study, studies), strict=True))
            tried = [file for files, unsent in outcomes if unsent is not None for file in files]
            failed = {each.file: each for _, unsent in outcomes for each in unsent or ()}
            sent = [file for file in tried if file not in failed]
            if tried:
                self.database.retrying(partial(self._settle, sent, list(failed.values())))
        self.fetched += len(sent)
        if sent or failed:
            self._barren = 0 if sent else self._barren + 1
        if failed and self._barren >= _MOST_BARREN:
            self.check()
        return bool(tried)

    def check(self) -> None:
        """Raises while files wait because the PACS would send none of them."""
        with self.database.read() as connection:
            if pacs.any_postponed(connection, self.known.id):
                raise JobError(not_sending(self.pool.archive, self._cause))

    def _study(self, files: Sequence[Wanted]) -> list[_Unsent] | None:
        """Returns what the PACS did not send, or None if there is no room to start."""
        if not self.spool.has_room():
            return None
        for series in _grouped(self._lacking(files), lambda each: each.series):
            self._try(series)
        # Then one by one, since a PACS may stop at the first instance that it cannot send.
        causes = {file: self._try([file]) for file in self._lacking(files)}
        if not (lacking := self._lacking(files)):
            return []
        study = look_up(self.pool, files[0].study)
        header = study[0].header if study else Header()
        return [
            _Unsent(
                file=file,
                cause=causes.get(file, ""),
                header=replace(header, series=file.series, instance=file.instance),
            )
            for file in lacking
        ]

    def _lacking(self, files: Sequence[Wanted]) -> list[Wanted]:
        return [file for file in files if not self.spool.holds(file)]

    def _try(self, files: Sequence[Wanted]) -> str:
        by_uid, first = {each.instance: each for each in files}, files[0]

        def keep(data: bytes) -> None:
            if file := by_uid.get(uid_in(data, "SOPInstanceUID")):
                self.spool.put(file, data)

        try:
            return self.pool.fetch(first.study, first.series, list(by_uid), keep)
        except PeerError as error:
            self.pool.check_alive()
            return str(error)

    def _settle(
        self, sent: Sequence[Wanted], unsent: Sequence[_Unsent], connection: Connection
    ) -> None:
        """A file is blamed only if others come, or a fault that hits all would set all aside."""
        pacs.fetched(connection, sent)
        for each in unsent:
            if sent or each.file.failed_before:
                reason = f"the PACS did not send it ({each.cause.rstrip('.') or 'no reason given'})"
                finding = Finding(
                    outcome=Outcome.UNREADABLE, reason=reason, header=each.header, may_pass=True
                )
                pacs.give_up(connection, each.file, finding)
            else:
                self._cause = each.cause
                pacs.postpone(connection, each.file, _POSTPONED_FOR)


def not_sending(archive: PacsArchive, cause: str) -> str:
    needs = "can reach the receiver" if archive.retrieve == "move" else "lets drscreen retrieve"
    said = f" ({cause.rstrip('.')})" if cause else ""
    return f"{archive.name} lists photographs that it does not send{said}. Check that it {needs}."


def _grouped(files: Iterable[Wanted], key: Callable[[Wanted], str]) -> list[list[Wanted]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return list(groups.values())
