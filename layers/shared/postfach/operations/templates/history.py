"""A mail's history in one scope: the changes to its words and to its HTML, and going back to any of them."""

from datetime import datetime

from postfach.domain import ids
from postfach.domain.errors import NotFound, Outdated
from postfach.domain.mail.templates import RenderContext, Template, TextChange, Version
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value
from postfach.operations.guards import scopes
from postfach.operations.templates import editing, mail_texts, marks, templates
from postfach.operations.templates.editing import Change
from postfach.store.tenancy import overrides

# Stands for the time before the first step, and sorts before every step's id.
BEGINNING = "0"


class Step(Value):
    """One entry in a mail's history: the template version and the text changes of one save."""

    id: str
    author: str
    version: Version | None
    words: tuple[TextChange, ...]

    @property
    def saved_at(self) -> datetime:
        return ids.time_of(self.id)


class History(Value):
    # Newest first.
    steps: list[Step]
    mark: str
    # Whether there is a mail without the scope's own HTML. A custom template may have none.
    inherits: bool
    # The keys of the texts that other mails show too. A restore leaves them, as their change may be meant for those.
    shared: set[str]

    def template_at(self, step: str) -> Template | None:
        """The scope's own template just after a step, if it had one."""
        version = next((one.version for one in self.steps if one.version and one.id <= step), None)
        return version.template if version and not version.is_reset else None

    def changes_html(self, step: str) -> bool:
        """Whether going back to a step would change the template, and not only the words."""
        return self.template_at(step) != self.template_at(self.steps[0].id)


def of(actor: Actor, scope: Scope, name: str) -> History:
    context, is_mail = scopes.whole_context(actor, scope), mail_texts.is_mail(name)
    versions = {version.id: version for version in (templates.history(actor, scope, name) if is_mail else ())}
    inherits = not is_mail or templates.current(actor, scope, name).inherits
    # A text stays in the history when later HTML no longer shows it.
    keys = {key for html in (None, *_templates(versions)) for key in _keys_with(context, name, html)}
    steps = {one.id: Step(one.id, one.author, one, ()) for one in versions.values()}
    for rewording in overrides.rewordings(scope):
        words = tuple(change for change in rewording.changes if change.key in keys)
        if words and (inherits or any(version <= rewording.id for version in versions)):
            steps[rewording.id] = Step(rewording.id, rewording.author, versions.get(rewording.id), words)
    newest_first = [steps[step] for step in sorted(steps, reverse=True)]
    return History(newest_first, _mark(context, name), inherits, mail_texts.shared_keys(context, name))


def restore(actor: Actor, scope: Scope, name: str, step: str, based_on: str) -> bool:
    """Saves the mail's HTML and own words as they were just after a step, and says whether that changed anything.

    It is a new step, so nothing is lost.
    """
    found = of(actor, scope, name)
    steps = found.steps
    if step not in (BEGINNING, *(one.id for one in steps)):
        raise NotFound("missing.version", name=name, number=step[:40], scope=scope)
    template = found.template_at(step)
    keys = set(_keys_with(scopes.whole_context(actor, scope), name, template)) - found.shared
    texts: dict[str, dict[str, str | None]] = {}
    # The later steps are undone from the newest on, so each text ends as the oldest of them found it.
    for change in (change for later in steps if later.id > step for change in later.words if change.key in keys):
        texts.setdefault(change.language, {})[change.key] = change.before

    def require(context: RenderContext) -> None:
        if based_on != _mark(context, name):
            raise Outdated("editing.outdated_history")

    html = {name: template} if mail_texts.is_mail(name) else {}
    saved = editing.save(actor, scope, Change(html, texts, is_restore=True), require).change
    return bool(saved.templates or saved.texts)


def _templates(versions: dict[str, Version]) -> list[Template]:
    return [version.template for version in versions.values() if not version.is_reset]


def _keys_with(context: RenderContext, name: str, template: Template | None) -> list[str]:
    """The translation keys that the mail would use with `template` as the scope's own. None means the inherited one."""
    return mail_texts.keys(editing.applied(context, Change({name: template}), "")[0], name)


def _mark(context: RenderContext, name: str) -> str:
    return marks.for_html(context, name, mail_texts.keys(context, name))
