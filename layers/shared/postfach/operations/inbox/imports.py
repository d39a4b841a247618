"""Stores another service's old posts as submissions that are done. They cause no mail, call, digest or count."""

import contextlib
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from postfach import clock, store
from postfach.domain import event_lifecycle, ids
from postfach.domain.errors import Invalid, PostfachError
from postfach.domain.event import Event
from postfach.domain.forms import visitor_address
from postfach.domain.forms.submission import Submission
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.domain.values import Value
from postfach.importing.old_posts import Export, OldPost
from postfach.operations import audit, scopes
from postfach.services import intake
from postfach.store import events

# A multiple of the 33 submissions that fit into a transaction, and within the 100 items of one read.
_BATCH = 99


class Imported(Value):
    imported: int = 0
    duplicates: int = 0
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
    config, now, remaining, done = _form(actor, form), clock.now(), iter(export), Imported()
    if not dry_run:
        audit.record(actor, Action.SUBMISSIONS_IMPORT, form)
    seen: set[str] = set()
    while posts := list(islice(remaining, _BATCH)):
        made = [(_event(config, post), post.own_id) for post in posts]
        expired = [event for event, _ in made if not event.is_readable(now)]
        candidates = {event.id: (event, own) for event, own in made if event.is_readable(now) and event.id not in seen}
        new = _store_new(form, list(candidates.values()), dry_run)
        seen.update(candidates)
        done = Imported(
            done.imported + new,
            done.duplicates + len(posts) - len(expired) - new,
            done.expired + len(expired),
            max([done.oldest_days, *((now - event.created_at).days + 1 for event in expired)]),
        )
        for _ in posts:
            advance()
    return done


def _form(actor: Actor, form: Scope) -> ScopeConfig:
    actor.require_system_admin()
    if not form.form:
        raise PostfachError(f"{form} is not a form. Write TENANT/SITE/FORM.")
    return scopes.existing(form)


@store.retry_on_conflict
def _store_new(form: Scope, candidates: list[tuple[Event, str]], dry_run: bool) -> int:
    """Stores the events that the form has neither under their own id nor under the one that its export gave them."""
    wanted = [one for event, own in candidates for one in (event.id, own) if ids.EVENT_ID.fullmatch(one)]
    stored = {event.id for event in map(events.get_together(wanted), wanted) if event and event.scope == form}
    new = [event for event, own in candidates if not stored & {event.id, own}]
    if not dry_run:
        intake.store_many(new)
    return len(new)


def _event(config: ScopeConfig, post: OldPost) -> Event:
    email = None
    with contextlib.suppress(Invalid):
        email = visitor_address.find(config.settings, post.fields)
    submission = Submission(
        post.fields,
        ip_hash="",
        email=email,
        user_agent=post.user_agent,
        spam_reason=post.spam_reason,
        name_field=config.settings.name_field or "",
        done=True,
        read=True,
        imported=True,
    )
    received = event_lifecycle.receive(config, submission, post.at)
    return event_lifecycle.handle(replace(received, id=ids.derived(post.at, config.scope, post.identity)), submission)
