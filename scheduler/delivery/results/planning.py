"""Decides which destination gets which result. A visit and its results change together."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from drcore.clinical.entries import Order, fit_for_record, must_enter_again, order_of, place_of
from drcore.clinical.report import Report
from drcore.clinical.visit import Evidence, Visit
from drcore.settings.destinations import Route
from drcore.store import evidence, outbox, results, site, unsent
from drcore.store.database import Database
from drcore.store.messages import UNSENT, Addressee, Delivery, Envelope, Kind, Status, Told

BATCH = 100


def plan_results(database: Database) -> None:
    """Also with no destination, so that one added later starts with the visits that follow it."""
    with database.read() as connection:
        if not site.is_routed(connection):
            return
        outdated = results.outdated(connection)
    for start in range(0, len(outdated), BATCH):
        database.retrying(partial(plan, outdated[start : start + BATCH], None))
    while True:
        with database.read() as connection:
            due = results.due(connection, BATCH)
        if not due or database.retrying(partial(plan, due, None)) == 0:
            return


def plan(ids: Collection[int], asked: Route | None, connection: Connection) -> int:
    """`asked` gets the visits even if they are not new. Returns how many were free to plan."""
    routes = site.rules(connection).destinations
    planned = results.lock(connection, ids)
    entered = results.with_results(connection, planned)
    found = unsent.with_ids(connection, planned if routes else entered)
    files = evidence.of_visits(connection, [each.id for each in found])
    kept_out = []
    for visit in found:
        report, last = visit.report, planned[visit.id]
        wanting = [each for each in routes if each.wants(report, visit.clinic)]
        before = outbox.replaced(connection, visit.id, last) if last else None
        new_to = [each for each in wanting if each == asked or _is_news(visit, before, each)]
        history = outbox.history(connection, visit.id, mail=False) if visit.id in entered else []
        for to in dict.fromkeys([*(message.to for message, _ in history), *map(_address, new_to)]):
            theirs = [told for told in history if told[0].to == to]
            route = next((each for each in wanting if _address(each) == to), None)
            _enter(connection, visit, files.get(visit.id, []), to, theirs, route)
        if wanting and not (report.withdrawn or fit_for_record(report)):
            kept_out.append(visit.id)
    results.mark_planned(connection, planned, kept_out)
    return len(planned)


def standing(history: Sequence[Told]) -> list[Told]:
    """Of one visit's results for one destination, those since the last withdrawal."""
    withdrawals = [at for at, (each, _) in enumerate(history) if each.kind is Kind.RETRACTION]
    return list(history[max(withdrawals, default=-1) + 1 :])


def _is_news(visit: Visit, before: Report | None, route: Route) -> bool:
    """A new model decides every old visit again, which must not flood a destination."""
    if not before:
        return True
    same = visit.report.says_the_same(before) or visit.report.is_rescreen_of(before)
    return not (same and route.wants(before, visit.clinic))


def _address(route: Route) -> Addressee:
    return Addressee(channel=route.channel, recipient=route.name, clinic="", notice_only=False)


def _enter(
    connection: Connection,
    visit: Visit,
    files: Sequence[Evidence],
    to: Addressee,
    history: list[Told],
    wanting: Route | None,
) -> None:
    """What a record holds is kept true, even if the destination would no longer be sent it."""
    report, fit = visit.report, fit_for_record(visit.report)
    order = order_of(report, files, history[-1][1].order if history else None)

    def belongs(told: Delivery) -> bool:
        return fit and place_of(told.report, told.order or Order()) == place_of(report, order)

    overtaken = False
    while history and _is_untrue(history[-1], visit, belongs(history[-1][1])):
        overtaken = True
        if history[-1][0].state not in UNSENT:
            break
        outbox.leave_out(connection, [visit.id], history.pop()[0].id)
    for message, told in history:
        old = message.kind is not Kind.RETRACTION and told.version != visit.version
        # What follows it says all that it did, and corrects it if it arrived.
        if old and message.state in (*UNSENT, Status.UNKNOWN):
            outbox.move(connection, message, Status.DISMISSED)
    last = next((told for _, told in reversed(standing(history))), None)
    if last and not belongs(last):
        outbox.add(connection, _envelope(to, Kind.RETRACTION, last.report, last.version), [last])
        last = None
    latest = Delivery(visit_id=visit.id, version=visit.version, report=report, order=order)
    if last and (overtaken or must_enter_again(last.report, report)):
        outbox.add(connection, _envelope(to, Kind.CORRECTION, report, last.version), [latest])
    elif fit and not last and wanting:
        wait = timedelta(seconds=0 if report.signed else wanting.wait_seconds)
        outbox.add(connection, _envelope(to, Kind.REPORT, report), [latest], wait)


def _is_untrue(told: Told, visit: Visit, belongs: bool) -> bool:
    """For a result that has not surely arrived."""
    message, delivery = told
    if message.kind is Kind.RETRACTION:
        return belongs and message.state in UNSENT
    return delivery.version != visit.version and message.state in (*UNSENT, Status.UNKNOWN)


def _envelope(to: Addressee, kind: Kind, report: Report, replaces: int | None = None) -> Envelope:
    return Envelope(
        to=to,
        kind=kind,
        reference=report.reference,
        urgency=report.assessment.urgency,
        replaces=replaces,
        # Not every PACS acts on a rejection note.
        to_check=kind is Kind.RETRACTION and to.channel.startswith("dicom:"),
    )
