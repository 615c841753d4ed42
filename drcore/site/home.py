"""A site is one database and one home folder, which carry the same site id.

Any other machine is a guest. It may screen, sign and correct, but the site's settings and report
files are the home folder's.
"""

from dataclasses import dataclass

from sqlalchemy import Connection

from drcore.errors import JobError
from drcore.monitoring.acknowledging import forget_what_ended, sounding_and_quiet
from drcore.reports.files import write_due, write_index
from drcore.reports.paths import INDEX, report_path
from drcore.settings import Settings
from drcore.site.rules import apply_settings
from drcore.store import archives, audit, locks, site, visits
from drcore.store.database import SQLITE_FILE, Database, make_home
from drcore.store.disk import write_text

_ID_FILE = "site-id"
_REPORTS_SAMPLED = 20


@dataclass(frozen=True)
class Site:
    settings: Settings
    database: Database

    @property
    def at_home(self) -> bool:
        """Asked afresh, since a service may start before the one that claims the folder."""
        return (self.settings.home / _ID_FILE).exists()

    def write_reports(self) -> int:
        """One batch. A guest leaves them due."""
        return write_due(self.database, self.settings.home) if self.at_home else 0

    def write_index(self) -> None:
        if self.at_home:
            self._write_index(self._sounding())

    def review_alarms(self) -> None:
        """Forgets acknowledgements that have served, and keeps the index's alarms true."""
        if self.at_home:
            forget_what_ended(self.database, self.settings)
            with self.database.read() as connection:
                indexed = site.fact(connection, "alarms on the index")
            if "\n".join(sounding := self._sounding()) != indexed:
                self._write_index(sounding)

    def _sounding(self) -> list[str]:
        with self.database.read() as connection:
            return [alarm.text for alarm in sounding_and_quiet(connection, self.settings)[0]]

    def _write_index(self, alarms: list[str]) -> None:
        write_index(self.database, self.settings.home, alarms)
        with self.database.write() as connection:
            site.set_fact(connection, "alarms on the index", "\n".join(alarms))


def open_site(settings: Settings, *, leading: bool = False) -> Site:
    """`leading` is for `run` and `watch`, which start a new site and apply its settings."""
    opened = Site(settings, database := Database(settings))
    with database.read() as connection:
        settled = _is_ours(connection, settings) and site.stored_rules(connection)
    if not settled:
        with database.write() as connection:
            locks.take(connection, ["home"])
            if _is_ours(connection, settings) or _may_claim(connection, opened, leading=leading):
                _claim(connection, settings)
    if opened.at_home:
        make_home(settings)
        if leading or not settled:
            apply_settings(database, settings)
    if leading:
        with database.read() as connection:
            site.rules(connection)
    return opened


def adopt(settings: Settings, actor: str) -> Site:
    """Makes this home folder the database's, whichever it was before."""
    database = Database(settings)
    with database.write() as connection:
        locks.take(connection, ["home"])
        site.renew_id(connection)  # so that the former home folder is refused, and applies nothing
        _claim(connection, settings)
        audit.record(connection, actor, "adopted a home folder")
    return open_site(settings, leading=True)


def _is_ours(connection: Connection, settings: Settings) -> bool:
    try:
        ours = (settings.home / _ID_FILE).read_text("utf-8", errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise JobError(
            f"The home folder {settings.home} cannot be used: {error.strerror}."
        ) from error
    if ours != site.fact(connection, "site id"):
        raise _mismatch(settings)
    return True


def _may_claim(connection: Connection, opened: Site, *, leading: bool) -> bool:
    """For a home folder with no site id: a new one, or one from before there were ids."""
    home, new = opened.settings.home, not archives.all_archives(connection)
    if new and (home / INDEX).exists():
        raise _mismatch(opened.settings)
    if opened.database.in_home:
        return True
    if site.fact(connection, "home claimed"):
        return False
    if not (references := visits.some_references(connection, _REPORTS_SAMPLED)):
        return leading
    return 2 * sum((home / report_path(each, 1)).exists() for each in references) > len(references)


def _claim(connection: Connection, settings: Settings) -> None:
    make_home(settings)
    write_text(settings.home / _ID_FILE, site.fact(connection, "site id") + "\n")
    site.set_fact(connection, "home claimed", "yes")


def _mismatch(settings: Settings) -> JobError:
    movable = settings.database_url and (settings.home / SQLITE_FILE).exists()
    return JobError(
        f"The home folder {settings.home} belongs to another database than this one, so going on "
        "could mail every referral again. Check database_url, or restore the site's database. "
        + "To bring its SQLite database over, run `drscreen site move`. "
        * bool(movable)
        + "For a new site, use a new DRSCREEN_HOME. If this database is the right one, run "
        "`drscreen site adopt`."
    )
