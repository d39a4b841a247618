"""The index keys under which table format 1 listed submissions. Lists read them too, until the migration is done."""

from collections.abc import Iterator

from postfach.domain.forms.submission import InboxState
from postfach.domain.tenancy.scope import SYSTEM
from postfach.store.dynamo import listing
from postfach.store.dynamo.listing import Window

OWNER = "submission"


def status_key(state: InboxState) -> str:
    return "submission#spam" if state is InboxState.SPAM else "submission#inbox"


def submission_ids() -> Iterator[str]:
    return listing.by_status(SYSTEM, Window(), [status_key(InboxState.OPEN), status_key(InboxState.SPAM)])
