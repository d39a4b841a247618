"""Stores another service's old posts as submissions that are done. They cause no mail, call, digest or count."""

import contextlib
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from postfach import store
from postfach.domain import event_lifecycle
from postfach.domain.address import Address
from postfach.domain.errors import Invalid, PostfachError
from postfach.domain.event import Event
from postfach.domain.forms import visitor_address
from postfach.domain.forms.removed_rows import hash_of, hashes_of_person
from postfach.domain.forms.submission import InboxState, Submission
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.importing.old_posts import Export, OldPost
from postfach.operations.guards import audit, scopes
from postfach.services import erasure, intake
from postfach.store import events
from postfach.store.dynamo.listing import Window
from postfach.store.forms import removed_rows
from postfach.transport.bucket import Bucket

# A multiple of the 33 submissions that fit into a transaction, and within the 100 items of one read.
_BATCH = 99
# More than any two time zones differ by.
_ZONES_APART = timedelta(hours=27)


class Imported(Value):
    imported: int = 0
    duplicates: int = 0
    # The rows that were imported before, and then erased or deleted.
    removed: int = 0
    expired: int = 0
    # The age of the oldest row that was left out as expired.
    oldest_days: int = 0


def read(actor: Actor, form: Scope, file: Path, date_column: str | None, date_format: str | None) -> Export:
    """Checks a whole file for a form."""
    settings = _form(actor, form).settings
    try:
        return Export(file, settings.timezone, date_column, date_format, clock.now())
    except PostfachError as error:
        raise PostfachError(f"{file}: {error} Nothing was stored.") from None


def save(actor: Actor, form: Scope, export: Export, dry_run: bool, advance: Callable[[], None]) -> Imported:
    """Stores what is not stored yet. A post's id comes from its content, so a run that is cut off can be repeated."""
    config, now = _form(actor, form), clock.now()
    if not dry_run:
        audit.record(actor, Action.SUBMISSIONS_IMPORT, form)
    earlier, remaining, counts, oldest_days = _Earlier(form, export), iter(export), Counter[str](), 0
    while posts := list(islice(remaining, _BATCH)):
        new = []
        for post in posts:
            if known := earlier.id_of(post):
                counts["removed" if earlier.is_removed(known) else "duplicates"] += 1
            elif earlier.is_of_erased_person(post, (event := _event(config, post)).email):
                counts["removed"] += 1
            elif event.is_readable(now):
                new.append(event)
            else:
                counts["expired"] += 1
                oldest_days = max(oldest_days, (now - event.created_at).days + 1)
            advance()
        stored = _store_new(new, dry_run)
        counts.update(imported=stored, duplicates=len(new) - stored)
    counts["duplicates"] += export.repeated
    return Imported(**counts, oldest_days=oldest_days)


class Undone(Value):
    deleted: int
    # The file's rows that stay, as someone has worked on them since.
    kept: int


def undo(actor: Actor, bucket: Bucket, form: Scope, export: Export, dry_run: bool) -> Undone:
    """Deletes this file's rows, whichever import has stored them, except those that someone has worked on since.

    The deletion is not remembered, so the file can be imported again.
    """
    _form(actor, form)
    earlier = _Earlier(form, export)
    found = events.get_many(filter(None, (earlier.id_of(post._replace(own_id="")) for post in export)))
    imported = {event.id: event for event in found if event.submission and event.submission.imported}
    untouched = [one for one in imported.values() if one.submission and not _is_worked_on(one.submission)]
    if untouched and not dry_run:
        audit.record(actor, Action.SUBMISSION_DELETE, form)
        untouched = list(erasure.erase_many(bucket, untouched))
    return Undone(len(untouched), len(imported) - len(untouched))


def _is_worked_on(submission: Submission) -> bool:
    return bool(submission.turns or submission.received or submission.is_decided)


class _Earlier:
    """The posts that a form already has in the period of an import file, and the imported ones that were deleted."""

    def __init__(self, form: Scope, export: Export) -> None:
        self._form = form
        window = Window(since=export.first_at - _ZONES_APART, until=export.last_at + _ZONES_APART)
        stored = {hash_of(event.id): event.timezone for event in events.submissions(form, window, list(InboxState))}
        self._removed = {row.hash: row.timezone for row in removed_rows.of_form(form, clock.now())}
        # A post's id depends on the time zone that its form had when it was imported.
        self._zone_by_hash = stored | self._removed
        self._zones = set(self._zone_by_hash.values())

    def id_of(self, post: OldPost) -> str | None:
        """The id under which the post is or was stored."""
        if post.own_id and hash_of(post.own_id) in self._zone_by_hash:
            return post.own_id
        for content in dict.fromkeys([post.content, post.former_content]):
            for zone in self._zones:
                if self._zone_by_hash.get(hash_of(identifier := content.id(self._form, zone))) == zone:
                    return identifier
        return None

    def is_of_erased_person(self, post: OldPost, email: Address | None) -> bool:
        if not (email and self._removed):
            return False
        each = (hashes_of_person(email, post.content.at(zone), post.content.fields) for zone in self._zones)
        return any(hashed in self._removed for hashes in each for hashed in hashes)

    def is_removed(self, event_id: str) -> bool:
        return hash_of(event_id) in self._removed


def _form(actor: Actor, form: Scope) -> ScopeConfig:
    actor.require_system_admin()
    if not form.form:
        raise PostfachError(f"{form} is not a form. Write TENANT/SITE/FORM.")
    return scopes.existing(form)


@store.retry_on_conflict
def _store_new(candidates: list[Event], dry_run: bool) -> int:
    """Stores those of the events that are missing. The index may not yet list what a run has just stored."""
    stored = events.get_together(event.id for event in candidates)
    new = [event for event in candidates if not stored(event.id)]
    if not dry_run:
        intake.store_many(new)
    return len(new)


def _event(config: ScopeConfig, post: OldPost) -> Event:
    email = None
    with contextlib.suppress(Invalid):
        email = visitor_address.find(config.settings, post.content.fields)
    submission = Submission(
        post.content.fields,
        ip_hash="",
        email=email,
        user_agent=post.user_agent,
        spam_reason=post.spam_reason,
        name_field=config.settings.name_field or "",
        done=True,
        read=True,
        imported=True,
    )
    zone = config.settings.timezone
    received = event_lifecycle.receive(config, submission, post.content.at(zone))
    return event_lifecycle.handle(replace(received, id=post.content.id(config.scope, zone)), submission)
