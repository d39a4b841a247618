"""What a form remembers of an imported row that a person has erased or deleted, so that no import brings it back.

Its hash has no key, so it also matches after a restore into another stack.
"""

import hashlib
from datetime import datetime

from postfach.domain.values import Record


class RemovedRow(Record):
    hash: str
    # The form's time zone at the import, on which the row's id depends.
    timezone: str
    # When the row's retention would have ended.
    expires_at: datetime


def hash_of(event_id: str) -> str:
    return hashlib.sha256(event_id.encode()).hexdigest()[:32]
