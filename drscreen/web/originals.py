"""Full-size photographs for the viewer. The next visit's are made ready while a grader works."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from drcore.clinical.visit import Visit
from drcore.imaging.decode import Source
from drcore.imaging.evidence import jpeg
from drcore.imaging.field import Field, find_field
from drcore.imaging.picture import MOST_PIXELS, Unreadable, UnusableFile
from drcore.site.home import Site
from drcore.store import lists
from scheduler.intake.originals import opened

_KEPT = 24  # of a few megabytes each
_MOST_AHEAD = 4
_HEAD_START = 0.4  # seconds in which the page on show has the processor to itself
_AHEAD = ThreadPoolExecutor(1)


@dataclass(frozen=True, kw_only=True)
class FullSize:
    jpeg: bytes
    frame: Field


def of(site: Site, visit_id: int, digest: str) -> FullSize | None:
    """None if the archive no longer holds it. Raises `JobError` if a PACS cannot be reached."""
    with site.database.read() as connection:
        file = lists.original(connection, visit_id, digest)
    with suppress(UnusableFile):
        return _decoded(_Wanted(site, file, digest)) if file else None
    return None


def load_ahead(site: Site, visit: Visit) -> None:
    _AHEAD.submit(time.sleep, _HEAD_START)
    for each in [each for each in visit.report.pictured if each.grade is not None][:_MOST_AHEAD]:
        _AHEAD.submit(of, site, visit.id, each.digest)


@dataclass(frozen=True)
class _Wanted:
    site: Site = field(compare=False)
    file: lists.Original
    digest: str


@lru_cache(_KEPT)
def _decoded(wanted: _Wanted) -> FullSize:
    with opened(wanted.site, wanted.file) as path:
        found = Source(path).decode(MOST_PIXELS, wanted.file.frame)
    if found.digest != wanted.digest:
        raise Unreadable("the file is another photograph by now, and may be another patient's")
    return FullSize(jpeg=jpeg(found.pixels, 95), frame=find_field(found.pixels))
