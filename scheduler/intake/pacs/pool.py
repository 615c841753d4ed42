"""Holds a PACS to the site's limit on connections, however many threads use it."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from drcore.imaging.own import own_uid
from drcore.settings import Settings
from drcore.settings.archives import PacsArchive
from scheduler.intake.pacs.client import Answer, Client, Keep, Level

# A PACS may open a file for these, and then one damaged file fails every query that covers it.
_READ_FROM_FILES = frozenset({"IssuerOfPatientID", "SOPClassUID"})


class Pool:
    def __init__(self, archive: PacsArchive, settings: Settings) -> None:
        self.archive, self.settings = archive, settings
        self.has_answered = False
        self._slots = threading.Semaphore(archive.connections)
        self._lock = threading.Lock()
        self._idle: list[tuple[Client, float]] = []

    def find(self, level: Level, match: Mapping[str, str], returned: Sequence[str]) -> Answer:
        with self._borrowed() as client:
            answer = client.find(level, match, returned)
            if answer.refusal and (left_out := _READ_FROM_FILES.intersection(returned)):
                fewer = client.find(level, match, [n for n in returned if n not in left_out])
                rows = [dict.fromkeys(left_out, "") | row for row in fewer.rows]
                answer = answer if fewer.refusal else replace(fewer, rows=rows)
        self.has_answered |= not answer.refusal
        return answer

    def fetch(self, study: str, series: str, instances: Sequence[str], keep: Keep) -> str:
        with self._borrowed() as client:
            return client.fetch(study, series, instances, keep)

    def check_alive(self) -> None:
        """After a failure: raises if it was the PACS that failed, and not one of its files."""
        self.find(Level.STUDY, {"StudyInstanceUID": own_uid("no study")}, ["StudyInstanceUID"])

    def close(self, idle_for: float = 0) -> None:
        with self._lock:
            while self._idle and time.monotonic() - self._idle[0][1] >= idle_for:
                self._idle.pop(0)[0].close()

    @contextmanager
    def _borrowed(self) -> Iterator[Client]:
        with self._slots:
            with self._lock:
                client = self._idle.pop()[0] if self._idle else self._new()
            try:
                yield client
            except BaseException:
                client.close()
                raise
            with self._lock:
                self._idle.append((client, time.monotonic()))

    def _new(self) -> Client:
        """Each protocol's library is slow to import."""
        if self.archive.dicomweb:
            from scheduler.intake.pacs.web import DicomWebClient

            return DicomWebClient(self.archive)
        from scheduler.intake.pacs.dimse import DimseClient

        return DimseClient(self.archive, self.settings)
