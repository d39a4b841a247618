"""Finds the stored templates and words that are not sent as they were saved, for the doctor."""

from collections.abc import Iterator

from postfach.domain.mail.templates import Overrides, RenderContext, Version
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.rendering.problems import TemplateProblem
from postfach.rendering.translations import web_addresses
from postfach.rendering.validation import trial
from postfach.store.tenancy import overrides, scope_configs


class Review:
    """Checks the stored templates and translations of all scopes for safety. It reads their overrides only once."""

    def __init__(self, actor: Actor) -> None:
        actor.require_system_admin()
        self._configs = scope_configs.within()
        self._levels = {one.scope: one for one in overrides.get_many([SYSTEM, *(one.scope for one in self._configs)])}

    def unsafe_words(self) -> Iterator[tuple[Scope, str, str]]:
        """The scope, language and key of each translation that could put a variable's value into a URL."""
        for level in self._levels.values():
            for tag, texts in level.translations.items():
                yield from ((level.scope, tag, key) for key, text in texts.items() if web_addresses.unsafe_part(text))

    def slips(self) -> Iterator[tuple[Scope, Version, TemplateProblem]]:
        """Each template that could leak a value to another host, per site that uses it and per form with overrides."""
        for config in self._configs:
            if config.scope.is_site or (config.scope.form and config.scope in self._levels):
                levels = tuple(self._levels.get(scope) or Overrides(scope) for scope in config.scope.levels)
                for version in _in_force(*levels):
                    if problem := trial.slip(RenderContext(config, levels), version.name, version.template):
                        yield config.scope, version, problem

    def by_editors(self) -> Iterator[Version]:
        """The templates in force that were saved by someone without the designer's role."""
        return (one for level in self._levels.values() for one in _in_force(level) if not one.by_designer)


def _in_force(*levels: Overrides) -> list[Version]:
    """The nearest version of each template."""
    versions = overrides.in_force(levels, sorted({name for level in levels for name in level.templates}))
    return list({version.name: version for version in reversed(versions)}.values())
