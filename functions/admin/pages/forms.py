"""A client's forms: each one's snippet and test enquiry, and adding a form or a site."""

from functions.admin import settings_form
from functions.admin.admin_request import AdminRequest
from functions.admin.pages.clients import website_errors
from postfach import clock
from postfach.domain.errors import Invalid, NotFound, Refused
from postfach.domain.forms import starter_form
from postfach.domain.forms.submission import MAX_ENCLOSED_MEGABYTES
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.operations.tenancy import clients
from postfach.rendering.translations.translator import Translator
from postfach.runtime import web
from postfach.runtime.web import Response


def listing(request: AdminRequest, adding: str = "", errors: dict[str, str] | None = None) -> Response:
    if request.scope == SYSTEM:
        return web.redirect(request.url("clients"))
    forms = sorted(request.forms, key=lambda config: (config.scope.site, config.name.casefold()))
    return request.page(
        "forms",
        422 if errors else 200,
        forms=[(config, _snippet(request, config)) for config in forms],
        sites=[one.scope for one in request.configs if one.scope.is_site and request.scope.covers(one.scope)],
        now=clock.now(),
        adding=adding,
        errors=errors or {},
    )


def test(request: AdminRequest) -> Response:
    form = next((one for one in request.forms if one.scope.form == request.field("form")), None)
    if not form:
        raise NotFound
    fields = (("name", request.t("forms.test_name")), ("message", request.t("forms.test_message")))
    clients.send_test_enquiry(request.actor, form.scope, fields, request.language)
    return request.done("forms", "test_enquiry", form=form.scope.form)


def add_form(request: AdminRequest) -> Response:
    site = Scope.parse(request.field("site"))
    if not site.is_site:
        raise NotFound
    try:
        form = clients.add_form(request.actor, site, settings_form.required(request, "name"))
    except Invalid as error:
        return listing(request, "form", {"name": _explained(request, error)})
    return request.done("forms", "form_created", form=form.form)


def add_site(request: AdminRequest) -> Response:
    if request.scope == SYSTEM:
        raise NotFound
    if not (errors := website_errors(request)):
        try:
            name, website = settings_form.required(request, "name"), request.field("website").strip()
            return request.done(
                "forms", "site_created", scope=clients.add_site(request.actor, request.scope.tenant, name, website)
            )
        except Invalid as error:
            errors["name"] = _explained(request, error)
    return listing(request, "site", errors)


def _explained(request: AdminRequest, error: Invalid) -> str:
    return request.t(f"misfit.{error.cause}") if isinstance(error, Refused) else str(error)


def _snippet(request: AdminRequest, config: ScopeConfig) -> str:
    """The form's HTML. Its labels are for visitors, so they are in the site's language."""
    translator = Translator(RenderContext(config), [config.settings.locale])
    shown = {"url": request.environment.url, "inputs": starter_form.inputs(config.settings), "label": translator.label}
    send = translator.text("common.send", lambda _: "")
    return request.rendered(
        "snippet", config=config, enclosed_megabytes=MAX_ENCLOSED_MEGABYTES, send=send, **shown
    ).strip()
