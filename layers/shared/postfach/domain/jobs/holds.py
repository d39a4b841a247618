"""What stops sending: holds, which a set-up fault causes and a successful probe lifts, and the pauses of sites."""

from collections.abc import Collection, Iterable
from datetime import datetime
from enum import StrEnum

from msgspec import field
from msgspec.structs import replace

from postfach.domain.jobs.lifecycle import PROBE
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record, Value


class HoldKind(StrEnum):
    ACCOUNT = "account"
    # Stops the mail from one address, or from a domain in which an application chooses its senders.
    SENDER = "sender"
    # Groups those mails of a tenant that the provider turned away one by one. This hold stops no other mail.
    SINGLE = "single"
    # Groups the mail of a paused site. This hold is stored only from the pause's end until that mail is queued again.
    SITE = "site"


# The prefixes are part of keys that are stored in the table.
_KEY_PREFIXES = {HoldKind.ACCOUNT: "*", HoldKind.SENDER: "", HoldKind.SINGLE: "single#", HoldKind.SITE: "paused#"}


class Reach(Value):
    """The class of mail that a hold stops, such as all mail or that of one sender."""

    kind: HoldKind
    # The sender, the tenant or the site.
    name: str = ""

    @property
    def key(self) -> str:
        """The key under which the hold's jobs are parked. No code parses it."""
        return _KEY_PREFIXES[self.kind] + self.name

    def __str__(self) -> str:
        return {
            HoldKind.ACCOUNT: "all mail",
            HoldKind.SENDER: f"mail from {self.name}",
            HoldKind.SINGLE: f"single mails of {self.name}",
            HoldKind.SITE: f"the application mail of {self.name}, until `sites resume`",
        }[self.kind]


ACCOUNT = Reach(HoldKind.ACCOUNT)


class Probed(Value):
    job: str
    deadline: datetime


class Hold(Value):
    reach: Reach
    next_probe: datetime
    # A lifted hold stays stored until all its jobs have been queued again.
    lifted: bool = False
    last_probed: Probed | None = None


class Stream(StrEnum):
    """A kind of a site's mail with its own bounce counts and its own pause. Notifications and codes belong to none."""

    # An application's mail is held during a pause. Mail of the other two streams is canceled or fails.
    APPLICATION = "application"
    CONFIRMATIONS = "confirmations"
    # Replies, and whatever else a person sends to someone other than the form's recipients.
    REPLIES = "replies"


class Pause(Value, order=True):
    site: Scope
    stream: Stream

    @property
    def reach(self) -> Reach | None:
        """The reach of the hold that parks the paused mail. None unless the pause is on an application's mail."""
        return Reach(HoldKind.SITE, str(self.site)) if self.stream is Stream.APPLICATION else None


class Holds(Record):
    """All holds and pauses. They share one item, because the dispatcher reads them with each mail."""

    VERSION = 4

    by_key: dict[str, Hold] = field(default_factory=dict)
    # A pause is never probed, and only a person ends it.
    pauses: tuple[Pause, ...] = ()

    @property
    def paused(self) -> list[Reach]:
        """The reaches of the pauses that park their mail, which are those on an application's mail."""
        return [pause.reach for pause in self.pauses if pause.reach]

    def in_force(self, *kinds: HoldKind) -> dict[str, Hold]:
        """The holds that are not lifted, by their keys. The one that has waited longest for its probe is first."""
        found = sorted(self.by_key.items(), key=lambda entry: entry[1].next_probe)
        return {key: hold for key, hold in found if hold.reach.kind in kinds and not hold.lifted}

    def blocking(self, sender: Reach) -> dict[str, Hold]:
        return {key: hold for key, hold in self.by_key.items() if hold.reach in (ACCOUNT, sender) and not hold.lifted}

    def pausing(self, pause: Pause) -> "Holds":
        rest = self.without(pause.reach.key) if pause.reach else self
        return replace(rest, pauses=tuple(sorted({*self.pauses, pause})))

    def resuming(self, ended: Collection[Pause], now: datetime) -> "Holds":
        reaches = (pause.reach for pause in self.pauses if pause in ended and pause.reach)
        lifted = {reach.key: Hold(reach, now, lifted=True) for reach in reaches}
        return replace(self, by_key=self.by_key | lifted, pauses=tuple(one for one in self.pauses if one not in ended))

    def holding(self, reach: Reach, now: datetime) -> "Holds":
        hold = replace(self.by_key.get(reach.key, Hold(reach, now)), next_probe=now + PROBE, lifted=False)
        return self.with_hold(reach.key, hold)

    def probing(self, keys: Iterable[str], now: datetime) -> "Holds":
        probed = {key: replace(self.by_key[key], next_probe=now + PROBE) for key in keys}
        return replace(self, by_key=self.by_key | probed)

    def lifting(self, keys: Collection[str | None], now: datetime) -> "Holds":
        lifted = {key: Hold(hold.reach, now, True) for key, hold in self.in_force(*HoldKind).items() if key in keys}
        return replace(self, by_key=self.by_key | lifted)

    def with_hold(self, key: str, hold: Hold) -> "Holds":
        return replace(self, by_key=self.by_key | {key: hold})

    def without(self, key: str) -> "Holds":
        return replace(self, by_key={other: hold for other, hold in self.by_key.items() if other != key})

    def waiting(self, probed_since: datetime) -> list[Reach]:
        """The reaches of the pauses and holds that may have mail waiting. A hold without a recent probe has none."""
        return [
            hold.reach for hold in self.in_force(*HoldKind).values() if hold.next_probe > probed_since
        ] + self.paused
