"""Which refused requests may be the sign of a broken form."""

from functions.contact_api.forms import Form
from postfach.domain.forms import symptoms
from postfach.foundation import clock
from postfach.runtime.web import HttpError, Request
from postfach.services.credentials import Credentials
from postfach.services.refusals import RefusalLog


def record(log: RefusalLog, request: Request, form: Form | None, error: HttpError) -> None:
    """Records as a symptom a refused request of a browser, or of a server that has an API key.

    A refusal by a limit is left out, as it has its own alert. So is one by a closed form, which refuses on purpose.
    """
    now, origin = clock.now(), request.headers.get("origin", "")
    if not (is_from_browser(request) or Credentials(request).key) or error.status == 429:
        return
    if not form:
        # A GET with an origin counts too: form.js asks for the settings first, and posts nothing if that fails.
        if request.method == "POST" or origin:
            identifier = request.path.partition("/f/")[2].partition("/")[0]
            log.record_unknown_form(symptoms.refusal(symptoms.UNKNOWN_FORM, identifier, now, origin))
    elif form.config.settings.is_open(now) and (request.method == "POST" or request.query_string):
        for problem in error.problems:
            detail = origin if problem.code == symptoms.WRONG_ORIGIN else problem.field or ""
            log.record(form.config.scope, symptoms.refusal(problem.code, detail, now))


def is_from_browser(request: Request) -> bool:
    """Whether a real browser sent the request. Most bots name a browser, but few send `Sec-Fetch-Site`."""
    return "sec-fetch-site" in request.headers and symptoms.names_a_browser(request.headers.get("user-agent", ""))
