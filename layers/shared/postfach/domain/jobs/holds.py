"""What stops sending: holds, which a set-up fault causes and a successful probe lifts, and the pauses of sites."""

from collections.abc import Collection, Iterable
from datetime import datetime
from enum import StrEnum

from msgspec import field
from msgspec.structs import replace

from postfach.domain.jobs.lifecycle import PROBE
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


class Holds(Record):
    """All holds and pauses. They share one item, because the dispatcher reads them with each mail."""

    VERSION = 3

    by_key: dict[str, Hold] = field(default_factory=dict)
    # The sites whose application mail is stopped. A pause is never probed, and only a person ends it.
    paused_sites: tuple[str, ...] = ()

    @property
    def pauses(self) -> list[Reach]:
        return [Reach(HoldKind.SITE, site) for site in self.paused_sites]

    def in_force(self, *kinds: HoldKind) -> dict[str, Hold]:
        """The holds that are not lifted, by their keys. The one that has waited longest for its probe is first."""
        found = sorted(self.by_key.items(), key=lambda entry: entry[1].next_probe)
        return {key: hold for key, hold in found if hold.reach.kind in kinds and not hold.lifted}

    def blocking(self, sender: Reach) -> dict[str, Hold]:
        return {key: hold for key, hold in self.by_key.items() if hold.reach in (ACCOUNT, sender) and not hold.lifted}

    def pausing(self, site: str) -> "Holds":
        paused_sites = tuple(sorted({*self.paused_sites, str(site)}))
        return replace(self.without(Reach(HoldKind.SITE, site).key), paused_sites=paused_sites)

    def resuming(self, sites: Collection[str], now: datetime) -> "Holds":
        lifted = {pause.key: Hold(pause, now, lifted=True) for pause in self.pauses if pause.name in sites}
        rest = tuple(site for site in self.paused_sites if site not in sites)
        return replace(self, by_key=self.by_key | lifted, paused_sites=rest)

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
        """The pauses, and the holds that have mail waiting. A hold that nothing has probed lately has no mail."""
        return [
            hold.reach for hold in self.in_force(*HoldKind).values() if hold.next_probe > probed_since
        ] + self.pauses
