"""The outcome of one attempt, as a transport reports it."""

from enum import StrEnum

from postfach.domain.values import Value


class Verdict(StrEnum):
    ACCEPTED = "accepted"
    TEMPORARY = "temporary"
    THROTTLED = "throttled"
    # Faults that only the operator can fix, by how much mail they stop.
    ACCOUNT_FAULT = "account_fault"
    SENDER_FAULT = "sender_fault"
    RECIPIENT_FAULT = "recipient_fault"
    # The provider denied the mail, and did not say which other mail the fault affects.
    UNCLEAR_FAULT = "unclear_fault"
    REFUSED = "refused"
    # The mail may or may not have left.
    UNKNOWN = "unknown"

    @property
    def holds(self) -> bool:
        return self in (Verdict.ACCOUNT_FAULT, Verdict.SENDER_FAULT, Verdict.RECIPIENT_FAULT, Verdict.UNCLEAR_FAULT)


class Outcome(Value):
    verdict: Verdict
    # The provider's own words. They quote addresses, so they go to no log and no alert.
    answer: str = ""
    provider_id: str | None = None
