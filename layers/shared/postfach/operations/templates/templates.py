"""Editing templates. Every save is a new version, and the next mail uses it."""

from collections.abc import Mapping
from typing import Any

from postfach.domain import language
from postfach.domain.address import Address
from postfach.domain.errors import NotFound, Outdated
from postfach.domain.mail import mail_types
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.mail_types import BUILT_IN, LAYOUT, SIGNATURE
from postfach.domain.mail.message import Message
from postfach.domain.mail.templates import BUILT_IN_LEVEL, Fallback, Head, RenderContext, Template, Version
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.operations.guards import addressing, scopes
from postfach.operations.mail import trial_mails
from postfach.operations.templates import editing, marks
from postfach.operations.templates.editing import Change
from postfach.rendering import lookup
from postfach.rendering.renderer import Rendered
from postfach.rendering.validation import trial
from postfach.store import retry_on_conflict
from postfach.store.tenancy import overrides


class Origin(Value):
    """Where the template that a scope uses comes from."""

    name: str
    level: str
    number: int | None
    custom: bool


class Current(Value):
    # None for a custom template that does not exist yet.
    origin: Origin | None
    template: Template
    variables: list[str]
    head: Head
    mark: str
    # Whether a template is left after a reset.
    inherits: bool
    # The nearest inherited version, if it was saved after this scope's own.
    newer_inherited: Version | None
    # Whether the scope's own version is an editor's, from before the role `designer`.
    needs_review: bool


def origins(actor: Actor, scope: Scope) -> list[Origin]:
    context = scopes.render_context(actor, scope)
    custom = sorted({name for level in context.levels for name in level.templates if mail_types.is_custom(name)})
    names = [
        name for name in [*BUILT_IN, LAYOUT, SIGNATURE, *custom] if mail_types.is_used_by_forms(name) or not scope.form
    ]
    return list(filter(None, (_origin(context, name) for name in names)))


def current(actor: Actor, scope: Scope, name: str) -> Current:
    context = _context(actor, scope, name)
    template = next((candidate.template for candidate in lookup.candidates(context, name)), Template())
    head = context.levels[0].templates.get(name, Head())
    versions = [version for version in context.versions if version.name == name]
    newer = next((one for one in versions[1:2] if head.version and one.id > head.version), None)
    inherits = len(lookup.candidates(context, name)) > bool(head.version)
    variables = trial.variables(context, name, clock.now())
    mark, needs_review = marks.for_html(context, name), bool(head.version and versions and not versions[0].by_designer)
    return Current(_origin(context, name), template, variables, head, mark, inherits, newer, needs_review)


def fallbacks(actor: Actor, scope: Scope) -> dict[str, Fallback]:
    """By template name, the recent fallbacks: cases where the template in force could not be used for a mail."""
    nearest = {version.name: version for version in reversed(scopes.whole_context(actor, scope).versions)}
    return overrides.fallbacks(list(nearest.values()), clock.now())


def deleted(actor: Actor, scope: Scope) -> list[str]:
    """The custom templates of which only the history is left."""
    context = scopes.render_context(actor, scope)
    return sorted(name for name in context.levels[0].templates if not _origin(context, name))


def hidden_in(actor: Actor, scope: Scope, name: str) -> list[Scope]:
    """The inner scopes that override this template, and so get no change from this scope."""
    return [one.scope for one in scopes.inner_overrides(actor, scope) if one.templates.get(name, Head()).version]


def existing(actor: Actor, scope: Scope, name: str) -> Current:
    found = current(actor, scope, name)
    if not found.origin:
        raise NotFound("missing.template", name=name, scope=scope)
    return found


def save(
    actor: Actor,
    scope: Scope,
    name: str,
    template: Template | None,
    based_on: str | None = None,
    is_restore: bool = False,
) -> tuple[int, bool]:
    """Saves a template. Returns its version number, and whether anything has changed.

    `based_on` is the `Current.mark` that the editor saw. If the template or its words have changed since, `Outdated`
    is raised.
    """

    def require(context: RenderContext) -> None:
        if based_on not in (None, marks.for_html(context, name)):
            raise Outdated("editing.outdated_html")

    saved = editing.save(actor, scope, Change({name: template}, is_restore=is_restore), require)
    return saved.after.levels[0].templates.get(name, Head()).number, bool(saved.change.templates)


def reset(actor: Actor, scope: Scope, name: str, based_on: str | None = None) -> Origin | None:
    """Goes back to the inherited template, and gives that one's origin. The history stays."""
    if not current(actor, scope, name).head.number:
        existing(actor, scope, name)
    save(actor, scope, name, None, based_on)
    return current(actor, scope, name).origin


def history(actor: Actor, scope: Scope, name: str) -> list[Version]:
    _context(actor, scope, name)
    return overrides.history(scope, name)


def restore(actor: Actor, scope: Scope, name: str, number: int) -> tuple[int, bool]:
    for version in history(actor, scope, name):
        if version.number == number and not version.is_reset:
            return save(actor, scope, name, version.template, is_restore=True)
    raise NotFound("missing.version", name=name, number=number, scope=scope)


def preview(
    actor: Actor, scope: Scope, name: str, draft: Template, tag: str | None, data: Mapping[str, Any] | None = None
) -> Rendered:
    actor.require(Role.DESIGNER, scope)
    context = _context(actor, scope, name)
    return trial.preview(
        context, name, draft, language.parse(tag or context.config.settings.locale), clock.now(), data or {}
    )


@retry_on_conflict
def send_test(actor: Actor, scope: Scope, rendered: Rendered) -> MailJob:
    """Sends a preview as a test mail, only ever to the actor's own address."""
    config, to = scopes.enter(actor, Role.EDITOR, scope), Address.parse(actor.name)
    body = Message(f"[Test] {rendered.subject}", rendered.html, rendered.text)
    return trial_mails.send(config, to, body, addressing.spend_mail(actor, config, to, is_new=False))


def _context(actor: Actor, scope: Scope, name: str) -> RenderContext:
    editing.check_name(scope, name)
    return scopes.render_context(actor, scope, name)


def _origin(context: RenderContext, name: str) -> Origin | None:
    custom = mail_types.is_custom(name)
    for level in context.levels:
        if (head := level.templates.get(name)) and head.version:
            return Origin(name, level.scope, head.number, custom)
    return None if custom else Origin(name, BUILT_IN_LEVEL, None, custom)
