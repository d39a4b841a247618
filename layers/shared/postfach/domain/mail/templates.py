"""Templates and translations, as a scope overrides them."""

from datetime import datetime

from msgspec import field

from postfach.domain import ids
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.domain.values import Record, Value

BUILT_IN_LEVEL = "built-in"


class Template(Value):
    subject: str = ""
    html: str = ""
    # If empty, the text part is derived from the HTML.
    text: str = ""


class Version(Record):
    """A template as it was saved once. A version never changes."""

    VERSION = 3

    id: str
    scope: Scope
    name: str
    number: int
    author: str
    template: Template
    # Whether its author was trusted with HTML. Before the role `designer`, any editor could save a template. None
    # stands for such a version, until the store has looked its author up.
    by_designer: bool | None = True

    @property
    def saved_at(self) -> datetime:
        return ids.time_of(self.id)

    @property
    def is_reset(self) -> bool:
        """Whether this version records a reset. It then has no HTML, and the number of the version that it ended."""
        return not self.template.html

    @property
    def label(self) -> str:
        return f"{self.scope}@{self.number}"


class TextChange(Value):
    """A scope's own text before and after a save. None means that the scope inherits the text."""

    language: str
    key: str
    before: str | None
    after: str | None


class Rewording(Record):
    """The translations that one save has changed. The template versions of that save have the same id."""

    id: str
    scope: Scope
    author: str
    changes: tuple[TextChange, ...]


class Fallback(Record):
    """Says that a version failed when a mail was sent, so that its editors hear of it."""

    version: str
    at: datetime
    problem: str


class Head(Value):
    """A template's latest version number in a scope, and the id of the version in force, or None after a reset."""

    number: int = 0
    version: str | None = None


class Overrides(Record):
    """All that one scope overrides, in one item, so that a mail needs one read per level."""

    VERSION = 2

    scope: Scope
    templates: dict[str, Head] = field(default_factory=dict)
    # By language, then by key.
    translations: dict[str, dict[str, str]] = field(default_factory=dict)


class RenderContext(Value):
    """What the renderer is handed: a site's settings, and its overrides and versions, nearest level first."""

    config: ScopeConfig
    levels: tuple[Overrides, ...] = ()
    versions: tuple[Version, ...] = ()

    def mark(self, name: str) -> str:
        """A token that changes whenever the template in force does, to detect an edit of an outdated version."""
        in_force = next((version.id for version in self.versions if version.name == name), "inherited")
        return f"{self.levels[0].templates.get(name, Head()).number}-{in_force}"

    @property
    def is_overridden(self) -> bool:
        return bool(self.versions) or any(level.translations for level in self.levels)
