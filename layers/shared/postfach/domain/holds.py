"""Which sending is held by a set-up fault, and when it is next probed."""

from datetime import datetime

from msgspec import field
from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.lifecycle import PROBE
from postfach.domain.outcome import Verdict
from postfach.domain.values import Record

_EVERY_SENDER = "*"


class Holds(Record):
    """One client's unverified sender holds that sender's mail alone."""

    VERSION = 2

    next_probes: dict[str, datetime] = field(default_factory=dict)

    def next_probe(self, sender: Address) -> datetime | None:
        return max((at for held, at in self.next_probes.items() if held in (_EVERY_SENDER, sender)), default=None)

    def probing(self, sender: Address, now: datetime) -> "Holds":
        taken = {held: now + PROBE for held in self.next_probes if held in (_EVERY_SENDER, sender)}
        return replace(self, next_probes=self.next_probes | taken)

    def after(self, verdict: Verdict, sender: Address, now: datetime) -> "Holds":
        if verdict in (Verdict.TEMPORARY, Verdict.THROTTLED, Verdict.UNKNOWN):
            return self
        others = {held: at for held, at in self.next_probes.items() if held not in (_EVERY_SENDER, sender)}
        held = {Verdict.ACCOUNT_FAULT: _EVERY_SENDER, Verdict.SENDER_FAULT: str(sender)}.get(verdict)
        return replace(self, next_probes=others | ({held: now + PROBE} if held else {}))
