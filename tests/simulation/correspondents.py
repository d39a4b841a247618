"""People who write from their mail programs during the storm. SES loses some of its calls, and repeats others."""

from postfach.foundation import topology
from postfach.local import payloads
from postfach.services.reply_addresses import ReplyAddresses
from postfach.store import events
from postfach.store.mail import received
from tests.harness.data.example import OWNER
from tests.harness.users.conversation import DOMAIN, mail


class Correspondents:
    def __init__(self, world):
        self.world, self.postfach, self.written = world, world.postfach, {}

    def write_about(self, enquiry):
        address = ReplyAddresses(self.postfach.wiring.secrets, DOMAIN).of(enquiry)
        visitor, random = events.get(enquiry).email, self.world.random
        for sender, to in random.sample([(OWNER, visitor), (visitor, OWNER), (OWNER, OWNER)], 2):
            text = f"From {sender} to {to}"
            self.written.setdefault(enquiry, []).append(text)
            message = bytes(mail(sender, to, text, files=[("a.pdf", text.encode())]))
            for _ in range(random.choice([1, 1, 2])):
                call = self.postfach.deliver(message, address, is_announced=False)
                calls = random.choice([0, 1, 1, 2])
                self.world.injected[f"received with {calls} calls"] += 1
                for _ in range(calls):
                    self.world.invoke(topology.INBOUND, call)

    def reckon(self):
        self.world.invoke(topology.INBOUND, payloads.SCHEDULE)
        bucket = self.postfach.wiring.bucket
        for enquiry, texts in self.written.items():
            filed = received.of_event(events.get(enquiry))
            if sorted(one.body.text for one in filed) != sorted(texts):
                yield f"a received mail is lost or doubled: {enquiry}"
            if any(bucket.get(enquiry, one.body.files[0].number) != one.body.text.encode() for one in filed):
                yield f"a received mail lacks its file: {enquiry}"
        if any(name.startswith(topology.INCOMING_PREFIX) for name in self.postfach.files()):
            yield "a received mail is left unfiled"
