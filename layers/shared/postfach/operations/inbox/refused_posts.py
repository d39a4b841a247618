"""The enquiries that lie in the spam because they came from a website that their form has allowed since."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from postfach.domain.forms.submission import InboxState, SpamReason
from postfach.domain.forms.symptoms import WRONG_ORIGIN, Symptom
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.operations.guards import scopes
from postfach.operations.inbox import submissions
from postfach.operations.inbox.submissions import Entry
from postfach.store.dynamo.listing import Window
from postfach.store.forms import symptoms
from postfach.store.tenancy import scope_configs

# A flood's refusals are recorded only a few times a minute, so posts may lie a little outside a symptom's times.
_MARGIN = timedelta(minutes=5)
# The most spam that is read for one website.
_MAX_READ = 1000


def now_allowed(actor: Actor, scope: Scope) -> Iterator[Entry]:
    """The posts kept as spam for a wrong origin that has been allowed since.

    They are found through the symptoms, so no spam is read unless there is such an origin.
    """
    scopes.enter(actor, Role.INBOX, scope)
    for noted in symptoms.within(scope):
        if config := scope_configs.get(noted.scope):
            refused = (one for one in noted.seen if one.cause == WRONG_ORIGIN)
            allowed = [one for one in refused if config.settings.allows_origin(one.detail)]
            yield from {entry.event.id: entry for one in allowed for entry in _posts(actor, noted.scope, one)}.values()


def _posts(actor: Actor, form: Scope, symptom: Symptom) -> Iterator[Entry]:
    window = Window(since=symptom.first_at - _MARGIN, until=symptom.last_at + _MARGIN)
    for entry in islice(submissions.newest(actor, form, window, states=[InboxState.SPAM]), _MAX_READ):
        # Release 0.3.0 did not store the origin.
        if entry.submission.spam_reason is SpamReason.ORIGIN and entry.submission.refused_origin in (
            "",
            symptom.detail,
        ):
            yield entry
