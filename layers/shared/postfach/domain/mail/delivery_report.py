"""What the provider reports about a mail after it took it."""

from postfach.domain.address import Address
from postfach.domain.mail.mail import Delivery
from postfach.domain.values import Value


class DeliveryReport(Value):
    mail: str
    round: int
    provider_id: str | None
    delivery: Delivery | None = None
    # Whether to suppress the address: it is bad, or its owner wants no more mail.
    suppresses: bool = False
    detail: str = ""
    recipient: Address | None = None
    # The mail was turned away, and not plainly for its address, so its files may be the cause.
    may_blame_files: bool = False
