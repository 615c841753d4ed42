"""Dates as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Literal

from dateutil import parser

Order = Literal["day-first", "month-first"]
ORDERS: tuple[Order, Order] = ("day-first", "month-first")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_TIME = re.compile(r"[T\s,]+\d{1,2}:\d\d.*")


def read_date(text: str, order: Order | None) -> date:
    """Raises ValueError with the cause, also when the text could mean two days."""
    readings = {each: _read(text, each) for each in ([order] if order else ORDERS)}
    days = {day for day in readings.values() if day}
    if len(days) > 1:
        raise ValueError(
            'could be day-first or month-first; set date_order = "day-first" or the other'
        )
    if not days:
        raise ValueError(f"is not a {order} date" if order else "is not a date")
    return days.pop()


def order_shown_by(texts: Iterable[str]) -> Order | None:
    """The one order that fits every date, as 31/01/2024 settles for the rest of its file."""
    fitting = set(ORDERS)
    for text in set(texts):
        fitting &= {order for order in ORDERS if _read(text, order)} or fitting
    return fitting.pop() if len(fitting) == 1 else None


def _read(text: str, order: Order) -> date | None:
    text = _TIME.sub("", text)
    try:
        if parts := re.fullmatch(r"(\d{4})[-/._ ](\d\d?)[-/._ ](\d\d?)|(\d{4})(\d\d)(\d\d)", text):
            return _plausible(date(*map(int, filter(None, parts.groups()))))
        if parts := re.fullmatch(r"(\d\d?)[-/._ ]+(\d\d?)[-/._ ]+(\d\d|\d{4})", text):
            first, second, year = map(int, parts.groups())
            day, month = (first, second) if order == "day-first" else (second, first)
            return _plausible(_not_future(date(year + 2000 * (year < 100), month, day), text))
        if serial := re.fullmatch(r"(\d{5})([.,]\d+)?", text):
            return _SPREADSHEET_EPOCH + timedelta(days=int(serial[1]))
        if re.search(r"[A-Za-z]{3}", text):
            # A part that is left out takes the default's value, so two defaults expose it.
            one, other = (parser.parse(text, default=datetime(2000 + n, n, n)) for n in (1, 3))
            return _plausible(_not_future(one.date(), text)) if one == other else None
    except (ValueError, OverflowError, TypeError):
        return None
    return None


def _not_future(day: date, text: str) -> date:
    """Nobody is born or photographed in the future, so such a two-digit year is last century's."""
    short_year = not re.search(r"\d{4}", text)
    return day.replace(year=day.year - 100) if short_year and day > date.today() else day


def _plausible(day: date) -> date | None:
    return day if 1880 < day.year < 2200 else None
