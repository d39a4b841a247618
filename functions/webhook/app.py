"""Takes the calls from their queue. It fails no message, which would hold up its tenant's. The schedule retries."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.webhook.bodies import Bodies
from functions.webhook.calling import Caller
from postfach import topology
from postfach.file_links import FileLinks
from postfach.runtime.entry import Payload, entry
from postfach.runtime.sweep import one_by_one
from postfach.wiring import Wiring


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> Payload:
    environment = wiring.environment
    bodies = Bodies(environment, FileLinks(wiring.secrets, environment.url))
    caller = Caller(bodies, allow_loopback=environment.stage == topology.LOCAL_STAGE)
    one_by_one(caller.call)([record["body"] for record in payload["Records"]])
    return {"batchItemFailures": []}
