"""Column types that read the same from SQLite and PostgreSQL, and rows as records."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from enum import IntEnum, StrEnum
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import BigInteger, DateTime, Dialect, Integer, Result, Text, TypeDecorator

R = TypeVar("R")
# SQLite numbers rows by itself only in a column of type INTEGER.
Id = BigInteger().with_variant(Integer, "sqlite")


def now() -> datetime:
    return datetime.now(UTC)


def records(record: Callable[..., R], rows: Result[*tuple[Any, ...]]) -> Iterator[R]:
    """Each row as a record whose fields are named as the columns are."""
    names = tuple(rows.keys())
    return (record(**dict(zip(names, row, strict=True))) for row in rows)


class Word(TypeDecorator[StrEnum]):
    impl = Text
    cache_ok = True

    def __init__(self, words: type[StrEnum]) -> None:
        super().__init__()
        self.words = words

    def process_bind_param(self, value: StrEnum | None, dialect: Dialect) -> str | None:
        return None if value is None else str(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> StrEnum | None:
        return None if value is None else self.words(value)


class Rank(TypeDecorator[IntEnum]):
    impl = Integer
    cache_ok = True

    def __init__(self, ranks: type[IntEnum]) -> None:
        super().__init__()
        self.ranks = ranks

    def process_bind_param(self, value: IntEnum | None, dialect: Dialect) -> int | None:
        return None if value is None else int(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> IntEnum | None:
        return None if value is None else self.ranks(value)


class Moment(TypeDecorator[datetime]):
    """Stored as UTC with no zone, because SQLite drops a zone without converting."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Document(TypeDecorator[Any]):
    """A record, stored as JSON text."""

    impl = Text
    cache_ok = True

    def __init__(self, record: Any) -> None:
        super().__init__()
        self.record = record

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else _adapter(self.record).dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else _adapter(self.record).validate_json(value)


@cache
def _adapter(record: Any) -> TypeAdapter[Any]:
    return TypeAdapter(record)
