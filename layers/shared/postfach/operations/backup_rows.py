"""Which items go into a backup, and in what state. The table changes while it is read."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from postfach import clock
from postfach.domain import lifecycle, mail_types
from postfach.domain.event import Event, EventState
from postfach.domain.mail import Body, Mail
from postfach.domain.trouble import Trouble
from postfach.store import table_scan
from postfach.store.table_scan import Place, Row


def rows() -> Iterator[Row]:
    """A scan may pass an item's place just before the item is written, so what a record needs is fetched afterwards."""
    seen: set[Place] = set()
    needed: set[Place] = set()

    def take(found: Iterable[Row]) -> Iterator[Row]:
        for row in (_at_rest(row) for row in found if row.place not in seen):
            seen.add(row.place)
            if not (isinstance(row.record, Mail) and _is_body_secret(row.record)):
                needed.update(table_scan.needed_by(row.record))
            yield row

    # Only its mail knows whether a body may be kept.
    yield from take(row for row in _scan() if not isinstance(row.record, Body))
    yield from take(table_scan.get(needed - seen))


def _scan() -> Iterator[Row]:
    """An event that is yet to be handled is read again together with its mails, so that the two agree."""
    unhandled = set()
    for row in table_scan.scan():
        if isinstance(row.record, Event) and row.record.state is EventState.RECEIVED:
            unhandled.add(row.record.id)
        if row.event not in unhandled:
            yield row
    for event in unhandled:
        yield from table_scan.of_event(event)


def _is_body_secret(mail: Mail) -> bool:
    return mail.wiped or lifecycle.is_wipe_due(mail, clock.now())


def _at_rest(row: Row) -> Row:
    """What was under way is stopped, as it may have gone out by the time of a restore. No code gets into a backup."""
    match row.record:
        case Mail() as mail if mail.due_at:
            stopped = mail if mail.finished else lifecycle.fail(mail, Trouble.RESTORED, clock.now())
            stopped = replace(stopped, alerts={}, wiped=_is_body_secret(stopped))
            secrets = {} if stopped.wiped else stopped.secrets
            return table_scan.holding(replace(stopped, due_at=lifecycle.wipe_time(stopped), secrets=secrets))
        # It has yet to tell the owner of posts that are in this backup.
        case Event(type=mail_types.DIGEST | mail_types.FORM_ALERT):
            return row
        case Event() as event if event.due_at and event.state is not EventState.ERASING:
            wiped = dict.fromkeys(event.secrets)
            # The handler comes back to wipe what an application's mail was to say.
            due_at = event.due_at if event.type == mail_types.CUSTOM_MAIL else None
            return table_scan.holding(
                replace(event, state=EventState.FAILED, failed_at=None, due_at=due_at, secrets=wiped)
            )
    return row
