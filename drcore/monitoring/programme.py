"""How a screening programme is doing, as rows for charts."""

from bisect import bisect
from collections import Counter
from datetime import date
from typing import Any

from dateutil.relativedelta import relativedelta
from sqlalchemy import Connection

from drcore.clinical.dates import Backlog
from drcore.clinical.grades import Grade
from drcore.clinical.policy import Urgency
from drcore.clinical.reading import Quality
from drcore.store import programme

_WAITS = {
    "Under a minute": 60,
    "Under 10 minutes": 600,
    "Under an hour": 3600,
    "Under a day": 86400,
}
_GRADE_COLOURS = ("routine", "follow_up", "referral", "urgent", "immediate")


def figures(connection: Connection, today: date) -> dict[str, Any]:
    months = [today.replace(day=1) - relativedelta(months=back) for back in range(11, -1, -1)]
    volume = programme.volume(connection, months[0])
    visits = programme.latest_visits(connection)
    grades = Counter(row.grade for row in visits)
    edges = list(_WAITS.values())
    waits = Counter(
        bisect(edges, row.seconds_to_result) for row in visits if row.backlog is Backlog.NO
    )
    pairs = Counter(
        (signed.grade, proposed.grade)
        for reading in programme.latest_readings(connection)
        for signed, proposed in zip(reading.eyes, reading.proposed, strict=True)
        if signed.quality is proposed.quality is Quality.GRADABLE
    )
    return {
        "latest": programme.LATEST,
        "latest_signed": programme.LATEST_SIGNED,
        "volume": [(f"{month:%b %Y}", volume[month], "") for month in months],
        "grades": [(each.name.capitalize(), grades[each], _GRADE_COLOURS[each]) for each in Grade]
        + [("No grade", grades[None], "review")],
        "waits": [(name, waits[at], "") for at, name in enumerate([*_WAITS, "Longer"])],
        "cameras": [
            (row.camera or "Unknown camera", row.ungradable, row.photographs)
            for row in programme.cameras(connection)
        ],
        "in_time": [
            (each.words, *programme.seen_in_time(connection, each, today))
            for each in reversed(Urgency)
            if each.refers
        ],
        "pairs": pairs,
        "agreement": [
            ("Same grade", sum(pairs[each, each] for each in Grade), pairs.total()),
            ("Referable, and the model referred", *_share(pairs, referable=True)),
            ("Not referable, and the model agreed", *_share(pairs, referable=False)),
        ],
    }


def _share(pairs: Counter[Any], *, referable: bool) -> tuple[int, int]:
    mine = {pair: count for pair, count in pairs.items() if pair[0].referable == referable}
    return sum(count for pair, count in mine.items() if pair[1].referable == referable), sum(
        mine.values()
    )
