"""A client's forms: each one's snippet, test enquiry and page, and adding a form or a site."""

from functions.admin import settings_form
from functions.admin.admin_request import AdminRequest
from postfach.domain.errors import NotFound
from postfach.domain.forms import starter_form
from postfach.domain.forms.submission import MAX_ENCLOSED_MEGABYTES
from postfach.domain.origin import origins_of_website
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.foundation.topology import LOCAL_STAGE
from postfach.operations.guards import scopes
from postfach.operations.monitoring import form_pages
from postfach.operations.tenancy import clients
from postfach.rendering.translations.visitor_texts import VisitorTexts
from postfach.runtime import web
from postfach.runtime.web import Response


def listing(request: AdminRequest) -> Response:
    if request.scope == SYSTEM:
        return web.redirect(request.url("clients"))
    forms = sorted(request.forms, key=lambda config: (config.scope.site, config.name.casefold()))
    return request.show(
        "forms",
        forms=[(config, _snippet(request, config)) for config in forms],
        sites=[one.scope for one in request.configs if one.scope.is_site and request.scope.covers(one.scope)],
        watches=form_pages.watches(request.actor, request.scope),
        now=clock.now(),
        adding=request.field("adding"),
    )


def test(request: AdminRequest) -> Response:
    form = _named_form(request)
    fields = (("name", request.t("forms.test_name")), ("message", request.t("forms.test_message")))
    clients.send_test_enquiry(request.actor, form.scope, fields, request.language)
    return request.done("forms", "test_enquiry", form=form.scope.form)


def check(request: AdminRequest) -> Response:
    form = _named_form(request).scope
    form_pages.check(request.actor, form, allow_loopback=request.environment.stage == LOCAL_STAGE)
    # The result stands with the form. It is no success, unless the form was found.
    return web.redirect(f"{request.url('forms', form=form.form)}#page-{form.form}")


def add_form(request: AdminRequest) -> Response:
    site = Scope.parse(request.field("site"))
    if not site.is_site:
        raise NotFound("missing.page")
    form = clients.add_form(request.actor, site, settings_form.required(request, "name"))
    return request.done("forms", "form_created", form=form.form)


def add_site(request: AdminRequest) -> Response:
    if request.scope == SYSTEM:
        raise NotFound("missing.page")
    with request.about("website"):
        origins = origins_of_website(request.field("website"))
    site = clients.add_site(request.actor, request.scope.tenant, settings_form.required(request, "name"), origins)
    return request.done("forms", "site_created", scope=site)


def _named_form(request: AdminRequest) -> ScopeConfig:
    form = next((one for one in request.forms if one.scope.form == request.field("form")), None)
    if not form:
        raise NotFound("missing.page")
    return form


def _snippet(request: AdminRequest, config: ScopeConfig) -> str:
    """The form's HTML. It is for visitors, so it is in the form's language."""
    texts = VisitorTexts(scopes.render_context(request.actor, config.scope), [config.settings.locale], ())
    shown = {"url": request.environment.url, "inputs": starter_form.inputs(config.settings), "texts": texts}
    return request.rendered("snippet", config=config, enclosed_megabytes=MAX_ENCLOSED_MEGABYTES, **shown).strip()
