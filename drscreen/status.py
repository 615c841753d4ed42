"""What `status` and the end of a run say."""

from datetime import timedelta
from typing import Any

from drcore.monitoring.acknowledging import sounding_and_quiet
from drcore.reports.paths import INDEX
from drcore.site.home import Site
from drcore.store import archives, health, outbox, overview, queue, site
from drcore.store.columns import now
from drscreen.terminal import counted, plain

Status = dict[str, Any]


def gather(opened: Site) -> Status:
    with opened.database.read() as connection:
        sounding, quiet = sounding_and_quiet(connection, opened.settings)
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
            "screened_last_hour": health.results_since(connection, now() - timedelta(hours=1)),
            "model": site.fact(connection, "model") or None,
            "workers": [
                {"name": each.process_id, "device": each.device, "model": each.model}
                for each in site.live(connection, "worker")
            ],
            "watchers": [each.process_id for each in site.live(connection, "watcher")],
            "mail": {state.value: count for state, count in outbox.counts(connection).items()},
            "results": {
                state.value: count for state, count in outbox.counts(connection, mail=False).items()
            },
            "alarms": [alarm.text for alarm in sounding],
            "acknowledged": [alarm.text for alarm in quiet],
            "index": str(opened.settings.home / INDEX),
        }


def summary(status: Status) -> list[str]:
    lines = [_counts(status["files"], "file"), _counts(status["visits"], "visit")]
    if status["missing"]:
        lines.append(
            f"No longer in the archive: {counted(status['missing'], 'file')}, results kept."
        )
    if status["look_back"]:
        held = counted(status["look_back"], "visit")
        lines.append(
            f"Held as look-back, in no mail or alarm: {held} (`drscreen export look-back`)."
        )
    if any(status["mail"].values()):
        lines.append(_counts(status["mail"], "mail"))
    if any(status["results"].values()):
        lines.append(_counts(status["results"], "result"))
    lines += [f"Acknowledged: {plain(alarm)}" for alarm in status["acknowledged"]]
    return lines + [f"Alarm: {plain(alarm)}" for alarm in status["alarms"]]


def operation(status: Status) -> list[str]:
    devices = "".join(f" on {name}" for name in {each["device"] for each in status["workers"]})
    return [
        f"Model: {status['model'] or 'none yet'}",
        f"Last sweep: {status['last_sweep'] or 'none yet'}",
        f"Live: {counted(len(status['watchers']), 'watcher')}, "
        f"{counted(len(status['workers']), 'worker')}{devices}",
        f"Backlog: {status['backlog']:,}; {status['screened_last_hour']:,} done in the last hour",
    ]


def _counts(counts: dict[str, int], noun: str) -> str:
    parts = [f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count]
    return ": ".join(filter(None, [counted(sum(counts.values()), noun), ", ".join(parts)]))
