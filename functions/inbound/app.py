"""The inbound function's entry point. SES names each mail that it has stored, and the schedule finds any left over."""

from datetime import timedelta

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.inbound.filing import Filer
from postfach.foundation import clock
from postfach.runtime.entry import Payload, entry
from postfach.runtime.sweep import Sweep, one_by_one
from postfach.runtime.wiring import Wiring
from postfach.services.reply_addresses import ReplyAddresses

# The schedule leaves a mail to SES's own call for this long, as only that has the whole envelope.
_PATIENCE = timedelta(minutes=5)


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> None:
    environment = wiring.environment
    filer = Filer(wiring.bucket, ReplyAddresses(wiring.secrets, environment.reply_domain), environment.sender)
    if "Records" not in payload:
        work = one_by_one(filer.take)
        Sweep(work, context).through(wiring.bucket.all_incoming(before=clock.now() - _PATIENCE), work)
    for record in payload.get("Records", []):
        filer.take(record["ses"]["mail"]["messageId"], record["ses"]["receipt"]["recipients"])
