"""Claim, screen, commit. Local processes and Celery both run this."""

import os
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from drcore.archives.paths import is_mounted, is_pacs, mtime_of
from drcore.archives.spool import copy_name
from drcore.clinical.finding import CRASHED, Finding
from drcore.clinical.grades import Outcome
from drcore.errors import JobError
from drcore.imaging.decode import Source
from drcore.imaging.picture import UnusableFile
from drcore.model.screener import Screener
from drcore.settings import Settings
from drcore.store import archives, queue, site
from drcore.store.database import Database
from drcore.store.queue import MOST_ATTEMPTS, Claim
from worker.watchdog import deadline

_FEWEST_A_CLAIM = 4
_FILES_PROBED = 200


class Worker:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        screener: Screener,
        worker_id: str,
        ignored: Collection[int] = (),
    ) -> None:
        self.settings, self.database, self.screener = settings, database, screener
        self.worker_id = worker_id
        self.ignored, self.outdated = ignored, False
        self._roots: dict[int, Path] = {}
        self._spooled: set[int] = set()
        screener.check()

    def drain(self, stopping: Callable[[], bool]) -> bool:
        """Screens until nothing can be claimed. True if the site has moved to another model."""
        while not stopping() and (claims := self._claim()):
            try:
                self._commit(claims, self._screen(claims))
            except JobError:
                # The fault is the worker's, and no file should be set aside for it.
                with self.database.write() as connection:
                    queue.release(connection, self.worker_id, blame=False)
                raise
        return self.outdated

    def _claim(self) -> list[Claim]:
        """Only with the site's model, and only from archives that this machine can see."""
        with self.database.read() as connection:
            self.outdated = site.fact(connection, "model") not in ("", self.screener.bundle.version)
            most = 4 * self.screener.grader.batch
            # Claims shrink as the queue empties, so that all workers finish together.
            most = max(_FEWEST_A_CLAIM, queue.backlog(connection, 4 * most, fetched=True) // 4)
            if self.outdated or not queue.claimable(connection):
                return []
            rows = archives.all_archives(connection)
        self._roots = {row.id: self.settings.root_of(row.name, row.location) for row in rows}
        self._spooled = {row.id for row in rows if is_pacs(row.location)}
        with deadline(self.settings.file_timeout):
            lost = [
                key
                for key, root in self._roots.items()
                if key not in self.ignored and not is_mounted(root)
            ]
        with self.database.write() as connection:
            claims = queue.claim(
                connection,
                self.worker_id,
                most,
                3 * self.settings.file_timeout,
                [*lost, *self.ignored],
            )
            for key in lost if not claims else []:
                if queue.waits_in(connection, key):
                    raise _unmounted(self._roots[key])
        return claims

    def _screen(self, claims: Sequence[Claim]) -> list[Finding]:
        """Stops early rather than outstay the lease."""
        timeout = self.settings.file_timeout
        if claims[0].attempt > MOST_ATTEMPTS:
            return [self._set_aside(claims[0])]
        started = time.monotonic()
        screened = self.screener.screen([self._path(claim) for claim in claims])
        findings: list[Finding] = []
        # Files that overrun together are tried again one by one, each with the time to itself.
        with deadline(timeout * min(2, len(claims))):
            while len(findings) < len(claims) and time.monotonic() - started < timeout:
                findings.append(next(screened))
        for claim, finding in zip(claims, findings, strict=False):
            if finding.may_pass and not is_mounted(self._roots[claim.archive_id]):
                raise _unmounted(self._roots[claim.archive_id])
        if all(finding.outcome is Outcome.UNREADABLE for finding in findings):
            self.screener.check()
        failed = len(findings) > 1 and all(finding.may_pass for finding in findings)
        if failed and not self._left_the_spool(claims[0], findings[0]):
            self._check_access(claims[0].archive_id, findings[0].reason)
        return findings

    def _check_access(self, archive_id: int, reason: str) -> None:
        """A locked folder is its files' fault. If no file anywhere opens, it is the worker's."""
        root = self._roots[archive_id]
        with self.database.read() as connection:
            sample = archives.sample(connection, archive_id, _FILES_PROBED)
        if not any(os.access(root / entry.path, os.R_OK) for entry in sample):
            raise JobError(f"No file in {root} can be read ({reason}), so they are left waiting.")

    def _set_aside(self, claim: Claim) -> Finding:
        """One last claim reads the header alone, so the file still counts in its visit."""
        if claim.attempt == MOST_ATTEMPTS + 1:
            with deadline(self.settings.file_timeout), suppress(UnusableFile):
                return replace(CRASHED, header=Source(self._path(claim), header_only=True).header)
        return CRASHED

    def _commit(self, claims: Sequence[Claim], findings: Sequence[Finding]) -> None:
        done = [
            (c, f, self._if_being_written(c, f)) for c, f in zip(claims, findings, strict=False)
        ]
        # Two workers that insert the same photographs in different orders would deadlock.
        done.sort(key=lambda each: each[1].result.digest if each[1].result else "")

        def commit(connection: Connection) -> None:
            for claim, finding, facts in done:
                if self._left_the_spool(claim, finding):
                    queue.fetch_again(connection, claim)
                elif facts:
                    wait = self.settings.copy_wait
                    queue.postpone(connection, claim, facts.st_size, mtime_of(facts), wait)
                else:
                    queue.complete(connection, claim, finding)
            if len(findings) < len(claims):
                queue.release(connection, self.worker_id, blame=False)

        self.database.retrying(commit)

    def _if_being_written(self, claim: Claim, finding: Finding) -> os.stat_result | None:
        """A picture that decodes whole is whole, so only a fresh failure has to wait."""
        if finding.may_pass or claim.attempt > MOST_ATTEMPTS or claim.archive_id in self._spooled:
            return None
        try:
            facts = self._path(claim).stat()
        except OSError:
            return None
        changed = (facts.st_size, mtime_of(facts)) != (claim.size, claim.mtime_ns)
        fresh = abs(time.time() - facts.st_ctime) < self.settings.copy_wait
        return facts if changed or (fresh and finding.outcome is Outcome.UNREADABLE) else None

    def _left_the_spool(self, claim: Claim, finding: Finding) -> bool:
        spooled = claim.archive_id in self._spooled
        return spooled and finding.may_pass and not os.path.exists(self._path(claim))

    def _path(self, claim: Claim) -> Path:
        name = claim.path
        if claim.archive_id in self._spooled:
            name = copy_name(claim.file_id, claim.path, claim.mtime_ns)
        return self._roots[claim.archive_id] / name


def _unmounted(root: Path) -> JobError:
    return JobError(f"{root} is missing or empty, so its files are left waiting. Is it mounted?")
