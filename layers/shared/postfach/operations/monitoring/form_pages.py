"""The pages that hold the forms: which are watched, and checking them now."""

from postfach.domain.forms.page_watch import PageCheck, PageWatch
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.operations.guards import scopes
from postfach.services import page_checks
from postfach.store.forms import symptoms
from postfach.store.tenancy import scope_configs


def watches(actor: Actor, scope: Scope) -> dict[Scope, PageWatch]:
    """The results of checking each form's current `page_url`, for the scope's forms that the actor administers."""
    urls = {config.scope: config.settings.page_url for config in scope_configs.within(scope)}
    known = symptoms.within(scope) if any(urls.values()) else []
    return {
        one.scope: one.page
        for one in known
        if one.page and one.page.latest.url == urls.get(one.scope) and actor.may(Role.ADMIN, one.scope)
    }


def check(actor: Actor, scope: Scope, allow_loopback: bool) -> dict[Scope, PageCheck]:
    scopes.enter(actor, Role.ADMIN, scope)
    forms = [config for config in scope_configs.within(scope) if config.scope.form]
    return page_checks.run(forms, allow_loopback, is_nightly=False)
