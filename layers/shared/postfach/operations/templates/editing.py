"""Checks a change to a scope's templates and translations as a whole, and saves all of it or nothing."""

from collections.abc import Callable

from msgspec import field
from msgspec.structs import replace

from postfach.domain import ids
from postfach.domain.errors import Invalid
from postfach.domain.mail import mail_types
from postfach.domain.mail.mail_types import BUILT_IN, LAYOUT, SIGNATURE
from postfach.domain.mail.templates import Head, Overrides, RenderContext, Rewording, Template, TextChange, Version
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import NAME, Scope
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.rendering import lookup
from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.translations import text_checks
from postfach.rendering.validation import trial, usage
from postfach.store import retry_on_conflict
from postfach.store.tenancy import overrides, render_contexts

# The most templates in one change, as they are all written in one transaction.
_MAX_TEMPLATES = 99


class Change(Value):
    """The templates and translations to save. A value of None goes back to what is inherited."""

    templates: dict[str, Template | None] = field(default_factory=dict)
    # By language, then by key.
    texts: dict[str, dict[str, str | None]] = field(default_factory=dict)
    # Whether the templates come from the history. They were in use before, so they are not refused for a leak.
    is_restore: bool = False


class Saved(Value):
    before: RenderContext
    after: RenderContext
    # The part of the wanted change that differed from what was stored.
    change: Change


@retry_on_conflict
def save(
    actor: Actor,
    scope: Scope,
    wanted: Change,
    require: Callable[[RenderContext], None] = lambda _: None,
    dry_run: bool = False,
) -> Saved:
    """Checks and saves a change. The callback `require` raises `Outdated` if someone else has saved meanwhile."""
    before = scopes.whole_context(actor, scope)
    change = _what_differs(before, wanted)
    if not (change.templates or change.texts):
        return Saved(before, before, change)
    if change.templates and not actor.may(Role.DESIGNER, scope):
        raise Invalid("editing.needs_designer")
    require(before)
    after, versions = applied(before, change, actor.name)
    _check(actor, before, after, change)
    if not dry_run:
        step = versions[0].id if versions else ids.ordered(clock.now())
        overrides.save(after.levels[0], *versions, rewording=_rewording(before.levels[0], change, step, actor.name))
    return Saved(before, after, change)


def applied(context: RenderContext, change: Change, author: str) -> tuple[RenderContext, list[Version]]:
    own, scope = context.levels[0], context.config.scope
    heads, versions, step = dict(own.templates), [], ids.ordered(clock.now())
    for name, template in change.templates.items():
        number = heads.get(name, Head()).number + (1 if template else 0)
        versions.append(Version(step, scope, name, number, author, template or Template()))
        heads[name] = Head(number, versions[-1].id if template else None)
    translations = dict(own.translations)
    for tag, texts in change.texts.items():
        translations[tag] = {key: text for key, text in (translations.get(tag, {}) | texts).items() if text is not None}
    changed = replace(own, templates=heads, translations={tag: texts for tag, texts in translations.items() if texts})
    kept = [one for one in context.versions if not (one.scope == scope and one.name in change.templates)]
    in_force = (*(version for version in versions if not version.is_reset), *kept)
    return replace(context, levels=(changed, *context.levels[1:]), versions=in_force), versions


def check_name(scope: Scope, name: str) -> None:
    if not NAME.fullmatch(name):
        raise Invalid("editing.name", name=name[:80])
    if scope.form and not mail_types.is_used_by_forms(name):
        raise Invalid("editing.not_of_form", name=name, site=scope.site)


def lookalike(context: RenderContext, name: str) -> str | None:
    """Another template whose name differs only in letter case."""
    known = [*BUILT_IN, LAYOUT, SIGNATURE, *(version.name for version in context.versions)]
    return next((other for other in known if other.lower() == name.lower() and other != name), None)


def _rewording(own: Overrides, change: Change, step: str, author: str) -> Rewording | None:
    changes = tuple(
        TextChange(tag, key, own.translations.get(tag, {}).get(key), text)
        for tag, texts in change.texts.items()
        for key, text in texts.items()
    )
    return Rewording(step, own.scope, author, changes) if changes else None


def _what_differs(context: RenderContext, wanted: Change) -> Change:
    own = context.levels[0]
    stored = {version.name: version.template for version in context.versions if version.scope == own.scope}
    # Saving an editor's old template unchanged makes it a designer's. Going back in the history does not.
    unreviewed = {one.name for one in context.versions if one.scope == own.scope and not one.by_designer}
    resaved = set() if wanted.is_restore else unreviewed
    templates = {
        name: replace(template, subject="") if template and name in (LAYOUT, SIGNATURE) else template
        for name, template in wanted.templates.items()
    }
    texts = {
        tag: {key: text for key, text in given.items() if text != own.translations.get(tag, {}).get(key)}
        for tag, given in wanted.texts.items()
    }
    return Change(
        {name: template for name, template in templates.items() if template != stored.get(name) or name in resaved},
        {tag: given for tag, given in texts.items() if given},
        wanted.is_restore,
    )


def _check(actor: Actor, before: RenderContext, after: RenderContext, change: Change) -> None:
    if len(change.templates) > _MAX_TEMPLATES:
        raise Invalid("editing.too_many", most=_MAX_TEMPLATES)
    for tag, texts in change.texts.items():
        for key, text in texts.items():
            if text is not None:
                text_checks.check_language(tag)
                text_checks.check(key, text)
    for name, template in change.templates.items():
        if template:
            _check_template(replace(after, versions=before.versions), after, name, template, change.is_restore)
    if change.texts:
        _check_users(actor, before, after, change)


def _check_template(
    surroundings: RenderContext, after: RenderContext, name: str, template: Template, was_sent: bool
) -> None:
    check_name(after.config.scope, name)
    is_new = all(version.name != name for version in surroundings.versions) and mail_types.is_custom(name)
    if is_new and (other := lookalike(after, name)):
        raise Invalid("editing.lookalike", other=other, name=name)
    try:
        trial.check(surroundings, name, template, clock.now(), was_sent)
    except TemplateProblem as problem:
        problem.template = name
        raise


def _check_users(actor: Actor, before: RenderContext, after: RenderContext, change: Change) -> None:
    """Refuses translations that leave a template without a text, make it need more data, or let it leak a value.

    The templates of inner scopes count too.
    """
    inner = {one.scope: one for one in scopes.inner_overrides(actor, before.config.scope)}
    names = {version.name for version in before.versions} - change.templates.keys()
    views = [(before, after, names)]
    for own in (one for one in inner.values() if one.templates):
        between = [inner.get(level) or Overrides(level) for level in own.scope.levels[: -len(before.levels)]]
        old, new = (replace(one, levels=(*between, *one.levels)) for one in (before, after))
        versions = render_contexts.with_templates(old, *own.templates).versions
        views.append((replace(old, versions=versions), replace(new, versions=versions), set(own.templates)))
    broken: dict[tuple[str, str, str | None], list[str]] = {}
    for old, new, users in views:
        for name in sorted(users):
            for fault in _faults(new, name) - _faults(old, name):
                broken.setdefault(fault, []).append(name if old is before else f"{name} of {old.levels[0].scope}")
    for (refusal, key, placeholder), templates in broken.items():
        raise Invalid(refusal, key, name=placeholder, templates=", ".join(dict.fromkeys(templates)))


def _faults(context: RenderContext, name: str) -> set[tuple[str, str, str | None]]:
    """The faults in the translations that a template uses, each as (refusal key, translation key, placeholder)."""
    found = {
        ("text.unfilled" if unfilled else "text.used", key, unfilled) for key, unfilled in usage.unmet(context, name)
    }
    for candidate in lookup.candidates(context, name)[:1]:
        if (slip := trial.slip(context, name, candidate.template)) and slip.cause is Cause.CLIENTS_ADDRESS:
            found.add(("text.joins_address", slip.detail, None))
    return found
