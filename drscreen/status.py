"""What `status` and the end of a run say."""

from typing import Any

from drcore.reports.paths import INDEX
from drcore.settings import Settings
from drcore.store import archives, overview, queue
from drcore.store.database import Database
from drscreen.terminal import counted, plain

Status = dict[str, Any]


def gather(database: Database, settings: Settings) -> Status:
    with database.read() as connection:
        sources = archives.all_archives(connection)
        visits = overview.visit_counts(connection)
        swept = [source.swept_at for source in sources if source.swept_at]
        return {
            "files": {
                each.value: count for each, count in overview.file_counts(connection).items()
            },
            "missing": overview.missing_count(connection),
            "visits": {urgency.key: count for urgency, count in visits.items()},
            "look_back": overview.look_back_count(connection),
            "backlog": queue.backlog(connection),
            "last_sweep": max(swept).astimezone().isoformat(timespec="seconds") if swept else None,
            "alarms": [source.fault for source in sources if source.fault]
            + [
                f"{counted(len(source.unread_folders), 'folder')} in {source.name} could not be "
                f"read; {INDEX} names them."
                for source in sources
                if source.unread_folders
            ],
            "index": str(settings.home / INDEX),
        }


def summary(status: Status) -> list[str]:
    lines = [_counts(status["files"], "file"), _counts(status["visits"], "visit")]
    if status["missing"]:
        lines.append(
            f"No longer in the archive: {counted(status['missing'], 'file')}, results kept."
        )
    if status["look_back"]:
        lines.append(f"Look-back, so never overdue: {counted(status['look_back'], 'visit')}.")
    return lines + [f"Alarm: {plain(alarm)}" for alarm in status["alarms"]]


def _counts(counts: dict[str, int], noun: str) -> str:
    parts = [f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count]
    return ": ".join(filter(None, [counted(sum(counts.values()), noun), ", ".join(parts)]))
