"""Stands in for SES's receiving: it stores a mail with SES's headers, and gives the call that SES would make."""

import contextlib
import re
import secrets
from email.parser import BytesHeaderParser
from email.utils import format_datetime, parseaddr

from postfach.foundation import clock, topology
from postfach.foundation.topology import Environment
from postfach.local.resources import Resources
from postfach.local.worker import Failed, Worker
from postfach.runtime.entry import Payload

_MAX_BYTES = 40 * 2**20


class Refused(Exception):
    """Raised for an inbound mail that SES would reject."""


def receive(resources: Resources, environment: Environment, worker: Worker | None, mail: bytes, to: list[str]) -> None:
    if not worker:
        raise Refused("Nothing listens to replies. Start postfach dev with --reply-domain.")
    if not (recipients := _accepted(environment, to)):
        raise Refused(f"Only {topology.REPLY_MAILBOX}+…@{environment.reply_domain} is received.")
    if len(mail) > _MAX_BYTES:
        raise Refused("SES receives mails of up to 40 MB.")
    call = store(resources, environment, mail, recipients)
    # As in AWS, the sender is not told of a failure, and the schedule retries the mail.
    with contextlib.suppress(Failed):
        worker.invoke(call)


def _accepted(environment: Environment, recipients: list[str]) -> list[str]:
    """The recipients that the receipt rule matches. SES refuses the others."""
    rule = rf"{topology.REPLY_MAILBOX}(\+[^@\s]*)?@{re.escape(environment.reply_domain)}"
    return [one for one in recipients if re.fullmatch(rule, one, re.IGNORECASE)]


def store(resources: Resources, environment: Environment, mail: bytes, recipients: list[str]) -> Payload:
    """Stores an inbound mail in the bucket as SES would, and returns the event for the inbound function.

    The added headers say that every check has passed. To simulate a failure, give the mail its own verdict header.
    """
    name, own = secrets.token_hex(20), BytesHeaderParser().parsebytes(mail[:100_000])
    sender = parseaddr(str(own["From"])[:300])[1].encode("ascii", "replace").decode()
    stamps = {
        "Return-Path": f"<{sender or 'unknown'}>",
        "X-SES-Virus-Verdict": "PASS",
        "Authentication-Results": f"amazonses.com; spf=pass; dmarc=pass header.from={sender.rpartition('@')[2]};",
    }
    lines = [f"Received: by inbound-smtp with SMTP id {name} for {recipients[0]}; {format_datetime(clock.now())}"]
    lines += [f"{header}: {value}" for header, value in stamps.items() if header not in own]
    stamped = "".join(f"{line}\r\n" for line in lines).encode() + mail
    resources.s3.put_object(Bucket=environment.bucket, Key=topology.INCOMING_PREFIX + name, Body=stamped)
    return {"Records": [{"ses": {"mail": {"messageId": name}, "receipt": {"recipients": recipients}}}]}
