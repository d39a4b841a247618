"""The routes of a form. Each is also served under `/p/{anything}`, where Formspree's clients put a project."""

from collections.abc import Callable
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.exceptions import NotFoundError
from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.contact_api import admission, body, captcha, forms, rules
from functions.contact_api.forms import Form
from functions.contact_api.responder import Responder
from postfach import telemetry
from postfach.runtime import web
from postfach.runtime.entry import Payload, entry
from postfach.runtime.web import HttpError, Response

app = APIGatewayHttpResolver()
_FORM = "(?:/p/.+)?/f/<form>"


@entry
def lambda_handler(payload: Payload, context: LambdaContext) -> dict[str, Any]:
    return app.resolve(payload, context)


@app.post(_FORM + "/?")
def post(form: str) -> Response:
    def accept(found: Form, responder: Responder) -> Response:
        rules.check_form(found.config, responder.origin)
        posted = body.read(app.current_event)
        responder.post = posted
        email = rules.check_post(found.config.settings, posted)
        return responder.accepted(admission.admit(found, posted, email, responder.languages, app.current_event))

    return _serve(form, accept, counted=True)


@app.route(_FORM + "(?:/challenge|/thanks)?/?", method="OPTIONS")
def preflight(form: str) -> Response:
    return Responder(app.current_event).preflight()


@app.get(_FORM + "/challenge")
def challenge(form: str) -> Response:
    return _serve(form, lambda found, responder: responder.json(captcha.challenge(found.config.scope)))


@app.get(_FORM + "/thanks")
def thanks(form: str) -> Response:
    return _serve(form, lambda _, responder: responder.thanks())


@app.not_found
def no_route(_: NotFoundError) -> Response:
    problem = web.http_error(404, "FORM_NOT_FOUND", "There is nothing here. A form is sent with POST to /f/FORM.")
    return Responder(app.current_event).refused(problem)


def _serve(form: str, work: Callable[[Form, Responder], Response], counted: bool = False) -> Response:
    responder = Responder(app.current_event)
    try:
        responder.form = forms.find(form)
        return work(responder.form, responder)
    except HttpError as error:
        if counted and responder.form:
            responder.form.note(error)
        return responder.refused(error)
    except Exception as error:
        telemetry.report(error)
        return responder.refused(web.unavailable())
