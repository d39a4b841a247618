"""Puts the pages together."""

from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.exceptions import NotFoundError
from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.admin import assets, login
from functions.admin.browser_request import BrowserRequest
from functions.admin.pages import editor, export, inbox, mail_log, overview, privacy, spam, translations
from postfach import telemetry
from postfach.runtime.entry import Payload, entry
from postfach.runtime.web import Response

app = APIGatewayHttpResolver()
for module in (assets, login):
    app.include_router(module.router)
for page in (overview, inbox, export, mail_log, spam, editor, translations, privacy):
    app.include_router(page.routes.router)


@entry
def lambda_handler(payload: Payload, context: LambdaContext) -> dict[str, Any]:
    return app.resolve(payload, context)


@app.not_found
def no_route(_: NotFoundError) -> Response:
    return BrowserRequest(app.current_event).notice(404, "not_found")


@app.exception_handler(Exception)  # type: ignore[untyped-decorator]
def crashed(error: Exception) -> Response:
    telemetry.report(error)
    return BrowserRequest(app.current_event).notice(500, "crashed")
