"""The routes of a form. Each is also served under `/p/{anything}`, where Formspree's clients put a project."""

from collections.abc import Callable
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.exceptions import NotFoundError
from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.contact_api import admission, body, captcha, forms, rules
from functions.contact_api.answers import Answers
from functions.contact_api.forms import Form
from postfach.pipeline import telemetry
from postfach.runtime import web
from postfach.runtime.entry import Payload, entry
from postfach.runtime.web import Answer, Refusal

app = APIGatewayHttpResolver()
_FORM = "(?:/p/.+)?/f/<form>"


@entry
def lambda_handler(payload: Payload, context: LambdaContext) -> dict[str, Any]:
    return app.resolve(payload, context)


@app.post(_FORM + "/?")
def post(form: str) -> Answer:
    def accept(found: Form, answers: Answers) -> Answer:
        rules.check_form(found.config, answers.origin)
        posted = body.read(app.current_event)
        answers.post = posted
        email = rules.check_post(found.config.settings, posted)
        return answers.accepted(admission.admit(found, posted, email, answers.languages, app.current_event))

    return _serve(form, accept, counted=True)


@app.route(_FORM + "(?:/challenge|/thanks)?/?", method="OPTIONS")
def preflight(form: str) -> Answer:
    return Answers(app.current_event).preflight()


@app.get(_FORM + "/challenge")
def challenge(form: str) -> Answer:
    return _serve(form, lambda found, answers: answers.json(captcha.challenge(found.config.scope)))


@app.get(_FORM + "/thanks")
def thanks(form: str) -> Answer:
    return _serve(form, lambda _, answers: answers.thanks())


@app.not_found
def no_route(_: NotFoundError) -> Answer:
    problem = web.refusal(404, "FORM_NOT_FOUND", "There is nothing here. A form is sent with POST to /f/FORM.")
    return Answers(app.current_event).refused(problem)


def _serve(form: str, work: Callable[[Form, Answers], Answer], counted: bool = False) -> Answer:
    answers = Answers(app.current_event)
    try:
        answers.form = forms.find(form)
        return work(answers.form, answers)
    except Refusal as refusal:
        if counted and answers.form:
            answers.form.note(refusal)
        return answers.refused(refusal)
    except Exception as error:
        telemetry.report(error)
        return answers.refused(web.unavailable())
