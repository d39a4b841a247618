"""The admin's Lambda entry point."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.admin import router
from functions.admin.browser_request import BrowserRequest, Transports
from postfach import store
from postfach.foundation import telemetry
from postfach.foundation.topology import LOCAL_STAGE
from postfach.runtime.entry import Payload, entry
from postfach.runtime.web import Request
from postfach.runtime.wiring import Wiring
from postfach.services.mark_links import MarkLinks
from postfach.transport.ses_account import SesAccount


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> Payload:
    # `postfach dev` sends through SMTP, and its emulator stands in for SES's domains.
    has_ses = wiring.environment.uses_ses or wiring.environment.stage == LOCAL_STAGE
    transports = Transports(wiring.bucket, wiring.user_pool, wiring.once(_ses) if has_ses else None)
    request = BrowserRequest(Request(payload), wiring.environment, transports)
    with store.reading_once():
        try:
            if request.http.path.startswith("/f/"):
                from functions.admin import mark_page

                return mark_page.answer(request, MarkLinks(wiring.secrets, wiring.environment.url)).payload()
            return router.answer(request).payload()
        except Exception as error:
            telemetry.report(error)
            return request.notice(500, "crashed").payload()


def _ses(wiring: Wiring) -> SesAccount:
    return SesAccount(wiring.clients, is_for_pages=True)
