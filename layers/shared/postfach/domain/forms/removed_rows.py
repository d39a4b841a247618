"""What a form remembers of an imported row that a person has erased or deleted, so that no import brings it back.

Its hash has no key, so it also matches after a restore into another stack.
"""

import hashlib
import json
from datetime import datetime

from postfach.domain.address import Address
from postfach.domain.forms.submission import Fields
from postfach.domain.values import Record


class RemovedRow(Record):
    hash: str
    # The form's time zone at the import, on which the row's id depends.
    timezone: str
    # When the row's retention would have ended.
    expires_at: datetime


def hash_of(identity: str) -> str:
    return hashlib.sha256(identity.encode()).hexdigest()[:32]


def hashes_of_person(address: Address, at: datetime, fields: Fields) -> list[str]:
    """What an erased person's row is also known by, if a later export has other cells or its date is read otherwise."""
    return [hash_of(f"{address.hash} {round(at.timestamp())}"), hash_of(json.dumps(sorted(fields)))]
