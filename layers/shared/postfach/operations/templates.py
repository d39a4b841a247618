"""Editing templates. Every save is a new version, and the next mail uses it."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from postfach import clock
from postfach.domain import ids, language, mail_types
from postfach.domain.actor import Actor, Role
from postfach.domain.address import Address
from postfach.domain.errors import Conflict, Invalid, NotFound
from postfach.domain.mail import Body, MailJob
from postfach.domain.mail_types import BUILT_IN, LAYOUT, SIGNATURE
from postfach.domain.scope import NAME, Scope
from postfach.domain.templates import BUILT_IN_LEVEL, Head, RenderContext, Template, Version
from postfach.domain.values import Value
from postfach.operations import leaks, scopes, trial_mails
from postfach.rendering import lookup, trial
from postfach.rendering.renderer import Rendered
from postfach.store import overrides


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


class Outdated(Conflict):
    pass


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
    return Current(_origin(context, name), template, trial.variables(context, name, clock.now()), head)


def existing(actor: Actor, scope: Scope, name: str) -> Current:
    found = current(actor, scope, name)
    if not found.origin:
        raise NotFound(f"There is no template {name} in {scope} or above.")
    return found


def save(actor: Actor, scope: Scope, name: str, template: Template, based_on: str | None = None) -> Version:
    """With `based_on`, a head's mark, it raises `Outdated` rather than overwrite what someone else saved since."""
    template = replace(template, subject="") if name in (LAYOUT, SIGNATURE) else template
    context = _context(actor, scope, name)
    trial.check(context, name, template, clock.now())
    leaks.check_template(context, name, template)
    version = Version(ids.new(clock.now()), scope, name, 0, actor.name, template)
    head = _move_head(scope, name, based_on, lambda head: Head(head.number + 1, version.id), version)
    return replace(version, number=head.number)


def reset(actor: Actor, scope: Scope, name: str, based_on: str | None = None) -> Origin | None:
    """Goes back to the inherited template, and gives that one's origin. The history stays."""
    if existing(actor, scope, name).head.version:
        _move_head(scope, name, based_on, lambda head: Head(head.number))
    return current(actor, scope, name).origin


def history(actor: Actor, scope: Scope, name: str) -> list[Version]:
    _context(actor, scope, name)
    return overrides.history(scope, name)


def restore(actor: Actor, scope: Scope, name: str, number: int, based_on: str | None = None) -> Version:
    for version in history(actor, scope, name):
        if version.number == number:
            return save(actor, scope, name, version.template, based_on)
    raise NotFound(f"The template {name} has no version {number} in {scope}.")


def preview(
    actor: Actor, scope: Scope, name: str, draft: Template, tag: str | None, data: Mapping[str, Any] | None = None
) -> Rendered:
    context = _context(actor, scope, name)
    return trial.preview(
        context, name, draft, language.parse(tag or context.config.settings.locale), clock.now(), data or {}
    )


def send_test(actor: Actor, scope: Scope, name: str, draft: Template, tag: str | None) -> MailJob:
    """Only ever to the actor's own address."""
    rendered = preview(actor, scope, name, draft, tag)
    body = Body(f"[Test] {rendered.subject}", rendered.html, rendered.text)
    return trial_mails.send(scopes.enter(actor, Role.EDITOR, scope), Address.parse(actor.name), body)


def _context(actor: Actor, scope: Scope, name: str) -> RenderContext:
    if not NAME.fullmatch(name):
        raise Invalid(f"{name[:80]!r} is not a template's name. Use up to 64 letters, digits, hyphens and underscores.")
    if scope.form and not mail_types.is_used_by_forms(name):
        raise Invalid(f"A form never sends {name}. Write {scope.site}.")
    return scopes.render_context(actor, scope, name)


def _origin(context: RenderContext, name: str) -> Origin | None:
    custom = mail_types.is_custom(name)
    for level in context.levels:
        if (head := level.templates.get(name)) and head.version:
            return Origin(name, level.scope, head.number, custom)
    return None if custom else Origin(name, BUILT_IN_LEVEL, None, custom)


def _move_head(scope: Scope, name: str, based_on: str | None, move: Callable[[Head], Head], *added: Version) -> Head:
    while True:
        own = overrides.get(scope)
        head = own.templates.get(name, Head())
        if based_on not in (None, head.mark):
            raise Outdated(f"Someone else has changed {name} since you opened it.")
        moved = move(head)
        # A conflict may be about another template of this scope.
        with contextlib.suppress(Conflict):
            versions = [replace(version, number=moved.number) for version in added]
            overrides.save(replace(own, templates={**own.templates, name: moved}), *versions)
            return moved
