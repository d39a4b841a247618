"""Reads what the renderer needs."""

from msgspec.structs import replace

from postfach.domain.mail.mail_types import LAYOUT, SIGNATURE
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo.table import BatchGet
from postfach.store.tenancy import overrides, scope_configs


def load(scope: Scope, *templates: str) -> RenderContext | None:
    """Reads a scope's render context. Nothing that can change is cached, so the next mail uses an edit."""
    found = BatchGet(scope_configs.key(scope), *overrides.keys(scope))
    config = scope_configs.among(found, scope)
    return with_templates(RenderContext(config, overrides.levels(scope, found)), *templates) if config else None


def with_templates(context: RenderContext, *templates: str) -> RenderContext:
    names = dict.fromkeys([*templates, LAYOUT, SIGNATURE] if templates else [])
    return replace(context, versions=overrides.in_force(context.levels, names))
