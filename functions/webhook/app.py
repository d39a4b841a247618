"""The webhook worker's entry point. A queue message wakes it for one tenant, whose ready calls it then makes.

It reports no queue message as failed, as that would block the tenant's others. The schedule wakes it again for the
calls that are left.
"""

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.webhook.backlog import Backlog
from functions.webhook.bodies import Bodies
from functions.webhook.calling import Caller
from postfach.foundation import topology
from postfach.runtime.entry import Payload, entry
from postfach.runtime.sweep import one_by_one
from postfach.runtime.wiring import Wiring
from postfach.services.file_links import FileLinks
from postfach.store.webhooks import calls
from postfach.transport import webhook_client

# Beside the receiver's time, a batch needs this long for its writes when DynamoDB is slow.
_RESERVE_SECONDS = 12


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> Payload:
    environment = wiring.environment
    bodies = Bodies(environment, FileLinks(wiring.secrets, environment.url))

    def has_time() -> bool:
        return context.get_remaining_time_in_millis() / 1000 > webhook_client.MAX_SECONDS + _RESERVE_SECONDS

    caller = Caller(bodies, allow_loopback=environment.stage == topology.LOCAL_STAGE, has_time=has_time)

    def serve_tenant(job_id: str) -> None:
        if named := calls.get(job_id):
            Backlog(named).work(caller, has_time)

    one_by_one(serve_tenant)([record["body"] for record in payload["Records"]])
    return {"batchItemFailures": []}
