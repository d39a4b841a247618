"""Which refused requests may be the sign of a broken application."""

import re

from postfach.domain.forms import symptoms
from postfach.domain.tenancy.access import ApiKey
from postfach.foundation import clock
from postfach.runtime.web import HttpError, Request
from postfach.services.refusals import RefusalLog

# In Resend's shape, an error names its field only in its sentence.
_FIELD = re.compile(r"`(from|to|cc|bcc|reply_to|subject|html|text|headers|tags|attachments|scheduled_at|template)\b")


def record(log: RefusalLog, http: Request, key: ApiKey | None, errors: list[HttpError]) -> None:
    """Records a request's errors as symptoms of its key's site. A batch may have several errors.

    Only an error's code and field are stored, as its sentence may quote a person.
    """
    if not key:
        return
    # Only a refused sending counts. A failed look-up, or a cancellation that comes too late, loses no mail.
    is_sending = http.method == "POST" and not http.path.rstrip("/").endswith("/cancel")
    if is_sending and not errors:
        log.note_success(key.site)
    for error in errors:
        problem = error.problems[0]
        if problem.code in ("UNAUTHORIZED", "FORBIDDEN"):
            log.record(key.site, symptoms.refusal(symptoms.WRONG_KEY, key.id, clock.now()))
        elif is_sending:
            named = _FIELD.search(problem.message)
            log.record(
                key.site, symptoms.refusal(problem.code, problem.field or (named[1] if named else ""), clock.now())
            )
