"""The nightly cleanup, which erases expired events and reviews each site's statistics.

It also finishes erasures that were cut off, removes files whose post was never stored, and checks the forms' pages.
"""

from functools import partial

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.cleanup.review import review
from postfach import store
from postfach.domain import ids
from postfach.domain.event import EventState
from postfach.domain.forms.submission import GRANT_LIFETIME
from postfach.domain.tenancy.scope import SYSTEM
from postfach.foundation import clock
from postfach.foundation.topology import LOCAL_STAGE
from postfach.runtime.entry import Payload, entry
from postfach.runtime.sweep import Sweep, isolated, one_by_one
from postfach.runtime.wiring import Wiring
from postfach.services import erasure, page_checks
from postfach.store import events
from postfach.store.dynamo.due import DueQueue
from postfach.store.forms import symptoms
from postfach.store.tenancy import directories, scope_configs
from postfach.transport.bucket import Bucket

# The most runs in one night. At a quarter of an hour each, they end before the next night's cleanup begins.
_MAX_RUNS = 90
# No page is fetched in a run's last two minutes, which are reserved for recording the results and for the review.
_PAGE_RESERVE_MILLISECONDS = 120_000


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> None:
    sweep = Sweep(one_by_one(partial(_expire, wiring.bucket)), context)
    if not (sweep.queue(DueQueue.EXPIRE) and _check_pages(context, wiring.environment.stage == LOCAL_STAGE)):
        # What is left is still due, so the next run goes on where this one stopped.
        if (runs := payload.get("runs", 1)) < _MAX_RUNS:
            wiring.stack.start(context.function_name, {"runs": runs + 1})
        return
    wiring.bucket.delete_unclaimed(before=ids.first_at(clock.now() - GRANT_LIFETIME))
    # An older release's command line adds scopes, keys and users without their directory.
    directories.rebuild()
    configs = scope_configs.within()
    sweep.through([one.scope for one in configs if one.scope.is_site], one_by_one(partial(review, configs)))


def _check_pages(context: LambdaContext, allow_loopback: bool) -> bool:
    """Checks the page of each open form that has not been checked tonight. Returns whether it finished in time."""

    def has_time() -> bool:
        return context.get_remaining_time_in_millis() > _PAGE_RESERVE_MILLISECONDS

    now = clock.now()
    checked = {one.scope for one in symptoms.within(SYSTEM) if one.page and not one.page.is_due(now)}
    forms = (one for one in scope_configs.within() if one.scope.form and one.scope not in checked)
    due = [one for one in forms if one.settings.page_url and one.settings.is_open(now)]
    with isolated(None):
        page_checks.run(due, allow_loopback, is_nightly=True, has_time=has_time)
    return not due or has_time()


def _expire(bucket: Bucket, event_id: str) -> None:
    event = events.get(event_id)
    if not event or event.state is EventState.ERASING or event.expires_at <= clock.now():
        erasure.erase(bucket, event_id)
    else:
        # The event is due only because a repeated request announced files for it after it was stored. It is kept.
        store.commit(events.uploads_arrived(event_id))
