"""What people do during the storm. Each command is cut off or overtaken before one of its writes."""

import contextlib
import itertools
import json
import re
from dataclasses import dataclass, field

from postfach.domain.address import Address
from postfach.domain.errors import Invalid, PostfachError
from postfach.domain.tenancy import config
from postfach.domain.tenancy.actor import OPERATOR
from postfach.domain.tenancy.scope import Scope
from postfach.operations.inbox import replies
from postfach.operations.tenancy import configuration
from postfach.store import accounts, addresses
from postfach.store.mail import mails
from tests.harness.data.example import COMPOSED
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import Crash
from tests.harness.stack.inspection import unpacked
from tests.simulation.world import WRITES

_FORMS = """
[tenants.acme.sites.www.forms.busy]
notifications_per_hour = 3
send_confirmation = true
posts_per_10_minutes = 1000
[tenants.leaving]
notify = ["leaving@example.com"]
category_field = "topic"
[tenants.leaving.sites.www.forms.leaving]
"""


@dataclass
class Visitor:
    address: str
    # What they typed, and whom a mail of theirs is sent on to.
    words: str
    other: str
    enquiry: str = ""
    # A composed mail to them, with a copy for `other`.
    invoice: str = ""
    # Someone has begun to erase them, or has finished. They may have come back meanwhile.
    erasing: bool = False
    erased: bool = False
    accounts: list = field(default_factory=list)


def _nth(write):
    writes = itertools.count()
    return lambda _: next(writes) == write


def _deletes_address(call):
    return call.operation == "DeleteItem" and call.parameters["Key"]["sk"]["S"] == "address"


class People:
    def __init__(self, world):
        self.world, self.postfach, self.visitors, self.broken = world, world.postfach, [], []
        declared = config.parse(_FORMS).declarations
        configuration.apply(OPERATOR, [one for one in declared if one.scope not in ("acme", "acme/www")])
        # Each command, and the most writes that it makes.
        commands = {self.reply: 1, self.send_on: 1, self.release: 1}
        commands |= {self.erase_other: 3, self.erase_recipient: 6, self.erase: 14}
        rivals = (self.crash, self.erase, self.come_back, self.work)
        self.episodes = [
            (command, rival, _nth(write))
            for command, writes in commands.items()
            for rival in rivals
            for write in range(writes)
        ]
        # Which write this is depends on the storm, so counting may miss it.
        self.episodes.append((self.erase, self.come_back, _deletes_address))
        world.random.shuffle(self.episodes)

    def act(self, command, rival, write):
        number = len(self.visitors)
        visitor = Visitor(f"visitor{number}@example.org", f"WORDS-{number}-", f"other{number}@example.org")
        self.visitors.append(visitor)
        spam = {"_gotcha": "x"} if command == self.release or number % 7 == 3 else {}
        visitor.enquiry = self.world.insist(
            lambda: self.postfach.post({"email": visitor.address, "message": visitor.words, **spam}, "busy")
        )
        self.work(visitor)
        if command == self.erase_other:
            self._try(self.send_on, visitor)
            self._try(self.reply_to_other, visitor)
            self.broken += self._check(visitor)
        if command == self.erase:
            # The newer event is erased first, so that each episode makes its writes in the same order.
            self.world.clock.sleep(1)
            self._event(visitor, type="login.code_issued", account=visitor.words, data={"code": f"CODE-{number}"})
        if command == self.erase_recipient:
            self._send_invoice(visitor, handled=number % 2)
        with self._before_write(write, lambda: self._try(rival, visitor, passing=rival == self.crash)):
            self._try(command, visitor)
        self.world.injected[f"person: {command.__name__}"] += 1
        self.broken += self._check(visitor)

    def delete_tenant(self):
        for number in range(3):
            fields = {"email": "leaver@example.org", "topic": "Leaving", "n": number}
            self.world.insist(lambda fields=fields: self.postfach.post(fields, "leaving"))
        with self._before_write(_nth(self.world.random.randrange(20)), lambda: self.work(None)):
            self.postfach.cli("tenants", "delete", "leaving", "--force")
        self.world.injected["person: delete_tenant"] += 1

    def reckon(self):
        for visitor in self.visitors:
            yield from self._check(visitor)
        for item in self.postfach.items():
            partition, text = item["pk"]["S"], str(item) + unpacked(item)
            # Whole words, as a few letters turn up by chance in one of the many revisions.
            may_stay = partition.startswith(("counter#", "confirmations#", "usage", "audit#system"))
            if re.search("[Ll]eaving|leaver@", text) and not may_stay:
                yield f"a deleted tenant is left stored: {partition} {item['sk']['S']}"

    # Commands and their rivals.

    def reply(self, visitor):
        # The address may be suppressed.
        with contextlib.suppress(Invalid):
            replies.send(
                OPERATOR, self.postfach.wiring.bucket, visitor.enquiry, replies.Draft(f"About {visitor.words}")
            )

    def reply_to_other(self, visitor):
        replies.send(
            OPERATOR,
            self.postfach.wiring.bucket,
            visitor.enquiry,
            replies.Draft("For the other", Address(visitor.other)),
        )

    def send_on(self, visitor):
        for mail in mails.of_event(visitor.enquiry):
            if mail.payload.template == "contact_confirmation":
                self.postfach.cli("mails", "retry", mail.id, "--to", visitor.other)

    def release(self, visitor):
        self.postfach.cli("submissions", "release", visitor.enquiry)

    def erase(self, visitor):
        visitor.erasing = True
        self.postfach.cli("privacy", "erase", "acme", visitor.address, "--yes")
        visitor.erased = True

    def erase_other(self, visitor):
        self.postfach.cli("privacy", "erase", "acme", visitor.other, "--yes")

    def erase_recipient(self, visitor):
        self.erase(visitor)

    def come_back(self, visitor):
        visitor.accounts.append(f"back-{visitor.address}")
        self._event(visitor, type="account.updated", account=visitor.accounts[-1])

    def work(self, _):
        self.world.turn(0, schedule=True)

    def crash(self, _):
        raise Crash

    def _event(self, visitor, **event):
        body = {"email": visitor.address, **event}
        self.world.insist(lambda: self.postfach.api("POST", "events", body, idempotency_key=json.dumps(body)))

    def _send_invoice(self, visitor, handled):
        self.world.clock.sleep(1)
        mail = COMPOSED | {"to": visitor.address, "cc": visitor.other, "headers": {"X-Customer": visitor.address}}
        visitor.invoice = self.world.insist(lambda: self.postfach.emails(mail, idempotency_key=visitor.words))
        if handled:
            self.work(visitor)

    def _try(self, command, visitor, passing=False):
        with contextlib.suppress(Refused, PostfachError, *([] if passing else [Crash])):
            command(visitor)

    @contextlib.contextmanager
    def _before_write(self, write, rival):
        self.postfach.fail(lambda call: not call.function and call.operation in WRITES and write(call), rival)
        yield
        self.postfach.faults.clear()

    def _check(self, visitor):
        """Right after a command, and again at the end."""
        own, others = (
            json.dumps(self.postfach.cli("privacy", "export", "acme", one)) for one in (visitor.address, visitor.other)
        )
        stored = self.postfach.dump() if visitor.erased else ""
        checks = {
            "an export holds another's data": visitor.other in own
            or visitor.address in others
            or visitor.words in others,
            "an erasure took another's enquiry": not visitor.erasing and visitor.enquiry not in own,
            "an erasure took another's copy": visitor.invoice not in others,
            "an erased person is left stored": visitor.words in stored
            or (visitor.address in stored and not visitor.accounts),
            "an account lost its address": any(map(self._lacks_address, visitor.accounts)),
        }
        return [f"{promise}: {visitor.address}" for promise, broken in checks.items() if broken]

    def _lacks_address(self, account):
        found = accounts.get(Scope("acme/www"), account)
        return found and not addresses.get(found.site, found.primary)
