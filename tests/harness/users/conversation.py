"""An enquiry on a deployment that listens to replies, and the people who write to it from their mail programs."""

import uuid
from email.message import EmailMessage

from tests.harness.data.example import OWNER, VISITOR

DOMAIN = "replies.example.net"


def mail(sender, to, text="Hello", files=(), **headers):
    message = EmailMessage()
    usual = {"From": sender, "To": to, "Subject": "Re: Your enquiry", "Message_ID": f"<{uuid.uuid4()}@example.org>"}
    for name, value in (usual | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    for name, content in files:
        message.add_attachment(content, "application", "pdf", filename=name)
    return message


class Conversation:
    def __init__(self, postfach, fields=None, **how):
        if not postfach.environment.reply_domain:
            postfach.redeploy(reply_domain=DOMAIN)
        self.postfach, self.id = postfach, postfach.submit(fields, **how)
        notification = [sent for sent in postfach.run() if sent.to != VISITOR][-1]
        self.address = notification.message["Reply-To"].addresses[1].addr_spec

    def write(self, sender=VISITOR, to=OWNER, text="Hello", **more):
        message = mail(sender, ", ".join(filter(None, [to, self.address])), text, **more)
        self.postfach.deliver(message, self.address)
        return message

    def answer(self, text="Gladly", **more):
        return self.write(OWNER, VISITOR, text, **more)

    @property
    def shown(self):
        return self.postfach.cli("submissions", "show", self.id)

    @property
    def received(self):
        return self.shown["received"]

    @property
    def state(self):
        return self.shown["inbox_state"]
