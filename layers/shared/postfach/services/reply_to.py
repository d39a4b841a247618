"""Where a visitor's answer to a confirmation or a reply is to go."""

from postfach.domain.address import Address
from postfach.domain.forms.submission import Submission
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import Settings
from postfach.store.mail import suppressions


def of_office(form: Scope, settings: Settings, submission: Submission, author: str = "") -> Address | None:
    """The office's Reply-To: the first that has not bounced of `reply_to`, the form's recipients and the `author`."""
    named = [settings.reply_to, *settings.recipients(submission.fields), Address(author) if "@" in author else None]
    return first_reachable(form, [address for address in named if address])


def first_reachable(scope: Scope, addresses: list[Address]) -> Address | None:
    entries = zip(addresses, suppressions.get_many([(scope, address) for address in addresses]), strict=True)
    return next((address for address, entry in entries if not entry or entry.is_complaint), None)
