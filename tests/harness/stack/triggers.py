"""What AWS would do with a deployment. The test decides when the stream, the queues and the schedules fire."""

import contextlib
import importlib
from typing import NamedTuple

from postfach.foundation import telemetry, topology
from postfach.local import inbound, payloads
from postfach.local.worker import Context


class QueueMessage(NamedTuple):
    mail: str
    express: bool
    ready: float


class Triggers:
    def invoke(self, function, payload, context=None, handler=None):
        module, _, name = function.handler.rpartition(".")
        handler = handler or getattr(importlib.import_module(module), name)
        outer, self.function = self.function, function.name
        telemetry.logger.registered_handler.stream = self.log
        telemetry.logger.setLevel("INFO")
        try:
            with contextlib.redirect_stdout(self.log):
                return handler(payload, context or Context(function, self.clock.seconds))
        finally:
            self.function = outer

    def stream(self):
        """Gives whether anything was on it."""
        records = self.changes()
        for function in (topology.HANDLER, topology.PREPARER):
            for batch in payloads.stream(function, records):
                self.invoke(function, batch)
        return bool(records)

    def changes(self):
        records = self._stream.read()
        for record in records:
            record["dynamodb"]["ApproximateCreationDateTime"] = self.clock.now()
        return records

    def prepare(self):
        """Everything up to the queue."""
        while self.stream():
            pass

    def schedule(self, *functions):
        for function in functions or (topology.HANDLER, topology.PREPARER):
            self.invoke(function, payloads.SCHEDULE)

    def queued(self):
        """Moves the queues' messages to `messages`, where their delays pass by the fake clock."""
        # Only a real socket lets another process write to them.
        unwatched = not hasattr(self.resources, "shortcut")
        written, self._written = self._written, set()
        for url in (
            one for one in (self.environment.express_queue, self.environment.queue) if unwatched or one in written
        ):
            for message in self._drain(url):
                ready = self._delays.pop(message, 0)
                self.messages.append(QueueMessage(message, url == self.environment.express_queue, ready))
        return self.messages

    def dispatch(self, *mails, **how):
        """Gives the messages that failed."""
        messages = [{"MessageId": mail, "Body": mail} for mail in mails]
        return [
            one["itemIdentifier"]
            for one in self.invoke(topology.DISPATCHER, payloads.queue(messages), **how)["batchItemFailures"]
        ]

    def run(self, batch=1):
        """The stream and the queues, until they are quiet. Gives every mail that SES has accepted."""
        while True:
            self.prepare()
            if self._calls_queued:
                self._calls_queued = False
                for call in list(self._drain(self.environment.call_queue)):
                    self.invoke(topology.WEBHOOK, payloads.queue([{"MessageId": call, "Body": call}]))
                continue
            ready = [message for message in self.queued() if message.ready <= self.clock.seconds()]
            if not ready:
                return self.ses.accepted
            for start in range(0, len(ready), batch):
                taken = [self.messages.pop(self.messages.index(message)) for message in ready[start : start + batch]]
                self.dispatch(*(message.mail for message in taken))

    def wait(self, seconds=60):
        """Lets time pass, and then the schedules fire once."""
        self.clock.sleep(seconds)
        self.schedule()
        return self.run()

    def deliver(self, mail, *recipients, is_announced=True):
        """Has SES receive a mail. Gives SES's call of the function, which is lost unless `is_announced`."""
        call = inbound.store(self.resources, self.environment, bytes(mail), list(recipients))
        if is_announced:
            self.invoke(topology.INBOUND, call)
        return call

    def report(self, mail, kind, **details):
        tags = mail.tags
        self.invoke(
            topology.FEEDBACK,
            payloads.ses_event(tags[topology.MAIL_TAG], tags[topology.ROUND_TAG], kind, mail.to, **details),
        )

    def bounce(self, mail, kind="Permanent", subtype="General", diagnosis="550 5.1.1 no such user"):
        recipients = [{"emailAddress": mail.to, **({"diagnosticCode": diagnosis} if diagnosis else {})}]
        self.report(
            mail, "Bounce", bounce={"bounceType": kind, "bounceSubType": subtype, "bouncedRecipients": recipients}
        )
