"""Which sending is held by a set-up fault. A key says how far a hold reaches: the account, a sender, or one mail."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from msgspec import field
from msgspec.structs import replace

from postfach.domain.lifecycle import PROBE
from postfach.domain.values import Record, Value

ACCOUNT = "*"
# With a tenant's name, it gathers the mails that were each turned away by themselves, and stops no other mail.
SINGLE = "single#"
# With a site's scope, it stops that site's application mail. It is never probed, and only a person lifts it.
PAUSED = "paused#"
_NEVER = timedelta(days=36_500)


class Probed(Value):
    job: str
    deadline: datetime


class Hold(Value):
    next_probe: datetime
    # It stays on record until its jobs have all been queued again.
    lifted: bool = False
    last_probed: Probed | None = None


class Holds(Record):
    VERSION = 2

    by_key: dict[str, Hold] = field(default_factory=dict)

    def blocking(self, sender: str) -> dict[str, Hold]:
        return {key: hold for key, hold in self.by_key.items() if key in (ACCOUNT, sender) and not hold.lifted}

    def is_paused(self, site: str) -> bool:
        return PAUSED + site in self.by_key and not self.by_key[PAUSED + site].lifted

    def pausing(self, site: str, now: datetime) -> "Holds":
        return self if self.is_paused(site) else self.with_hold(PAUSED + site, Hold(now + _NEVER))

    @property
    def senders(self) -> list[str]:
        return [key for key in self.by_key if _is_sender(key)]

    @property
    def singles(self) -> list[str]:
        """They share one probe, so the one that has waited longest is first."""
        keys = (
            key
            for key, hold in self.by_key.items()
            if not (hold.lifted or key == ACCOUNT or _is_sender(key) or is_pause(key))
        )
        return sorted(keys, key=lambda key: self.by_key[key].next_probe)

    def holding(self, key: str, now: datetime) -> "Holds":
        return self.with_hold(key, replace(self.by_key.get(key, Hold(now)), next_probe=now + PROBE, lifted=False))

    def probing(self, keys: Iterable[str], now: datetime) -> "Holds":
        return replace(
            self, by_key=self.by_key | {key: replace(self.by_key[key], next_probe=now + PROBE) for key in keys}
        )

    def lifting(self, keys: Collection[str | None], now: datetime) -> "Holds":
        lifted = {key: Hold(now, lifted=True) for key, hold in self.by_key.items() if key in keys and not hold.lifted}
        return replace(self, by_key=self.by_key | lifted)

    def with_hold(self, key: str, hold: Hold) -> "Holds":
        return replace(self, by_key=self.by_key | {key: hold})

    def without(self, key: str) -> "Holds":
        return replace(self, by_key={other: hold for other, hold in self.by_key.items() if other != key})

    def describe(self, probed_since: datetime) -> list[str]:
        """A hold that nothing has probed lately has no mail waiting."""
        active = (key for key, hold in self.by_key.items() if not hold.lifted and hold.next_probe > probed_since)
        return [_describe(key) for key in active]


def is_pause(key: str | None) -> bool:
    return bool(key and key.startswith(PAUSED))


def _is_sender(key: str) -> bool:
    return "@" in key


def _describe(key: str) -> str:
    if is_pause(key):
        return f"the application mail of {key.removeprefix(PAUSED)}, until `sites resume`"
    if _is_sender(key):
        return f"mail from {key}"
    return "all mail" if key == ACCOUNT else f"single mails of {key.removeprefix(SINGLE)}"
