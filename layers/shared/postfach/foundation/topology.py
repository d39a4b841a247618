"""What `infra/` builds in AWS and `local/` imitates. A test checks that the two agree."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Self

import msgspec

from postfach.domain.address import Address
from postfach.domain.values import Value, plain, text_type


class Function(Value):
    name: str
    timeout_seconds: int
    memory_mb: int
    # API Gateway's route keys.
    routes: tuple[str, ...] = ()
    schedule: str | None = None
    # The table's stream wakes the function when an item is inserted whose sort key begins with one of these.
    stream_prefixes: tuple[str, ...] = ()

    @property
    def handler(self) -> str:
        return f"functions.{self.name}.app.lambda_handler"

    def deployed_name(self, stage: str) -> str:
        return f"{stack_name(stage)}-{self.name}"


class Index(Value):
    name: str
    partition_key: str
    sort_key: str
    sort_type: str = "S"
    projected: tuple[str, ...] = ()


# No deployed stage can have this name.
LOCAL_STAGE = "LOCAL"
CONFIG_PARTITION = "profiles"
EVENT_KEY = "event"
MAIL_KEY_PREFIX = "mail#"
CALL_KEY_PREFIX = "call#"
LOGIN_CALLBACK = "/admin/callback"
LOGGED_OUT = "/admin/goodbye"
EACH_MINUTE = "rate(1 minute)"
# Every trigger calls this alias, which moves to a new version only once its code and its layer are both in place.
ALIAS = "live"

CONTACT_API = Function("contact_api", 25, 512, routes=("ANY /f/{proxy+}", "ANY /p/{proxy+}", "GET /form.js"))
# Each route has a throttle of its own. The last answers the routes of Resend's and Mailgun's that Postfach lacks.
EVENTS_API = Function(
    "events_api",
    25,
    512,
    routes=("ANY /v1/{proxy+}", "ANY /emails", "ANY /emails/{proxy+}", "ANY /v3/{proxy+}", "ANY /{proxy+}"),
)
# The admin also serves a mail's link, as marking an enquiry takes queries that the forms' function may not make.
ADMIN = Function("admin", 28, 1024, routes=("ANY /admin", "ANY /admin/{proxy+}", "ANY /f/{form}/mark/{token}"))
HANDLER = Function("handler", 60, 256, schedule=EACH_MINUTE, stream_prefixes=(EVENT_KEY,))
PREPARER = Function("preparer", 60, 1024, schedule=EACH_MINUTE, stream_prefixes=(MAIL_KEY_PREFIX, CALL_KEY_PREFIX))
DISPATCHER = Function("dispatcher", 90, 256)
WEBHOOK = Function("webhook", 60, 512)
FEEDBACK = Function("feedback", 30, 256)
CLEANUP = Function("cleanup", 900, 256, schedule="cron(0 3 * * ? *)")
FUNCTIONS = (CONTACT_API, EVENTS_API, ADMIN, HANDLER, PREPARER, DISPATCHER, WEBHOOK, FEEDBACK, CLEANUP)
# Only a stage with `reply_domain` has it. SES wakes it for each mail, and the schedule makes up for a lost call.
INBOUND = Function("inbound", 120, 1024, schedule="rate(5 minutes)")

# CloudFormation adds one index per update, so a release can never add two.
DUE = Index("due", "stage", "due_at", "N")
BY_OWNER = Index("by_owner", "owner", "id", projected=("scope", "ip_hash"))
BY_STATUS = Index("by_status", "standing", "id", projected=("scope", "ip_hash"))
INDEXES = (DUE, BY_OWNER, BY_STATUS)
TTL_ATTRIBUTE = "ttl"
# Where the bucket holds the files that a browser has uploaded, until their post comes.
UNCLAIMED_PREFIX = "unclaimed/"
# Where SES stores the mails that it receives, until they are filed.
INCOMING_PREFIX = "incoming/"

STREAM_BATCH = 25
QUEUE_BATCH = 5
# A code never waits for another one in its batch.
EXPRESS_BATCH = 1
# How many webhook workers run at once, and so how many tenants' receivers can be slow before another's calls wait. It
# is low because a new AWS account runs only ten functions at once.
CALLERS = 4
# A worker that dies holds up its tenant's calls for this long.
CALL_VISIBILITY_SECONDS = WEBHOOK.timeout_seconds + 10
# The share of the send rate that the ordinary queue may use. The rest is kept for codes.
ORDINARY_SHARE = 0.8
# How often a queue message is received before it goes to the dead-letter queue. Throttled receives count too, so fewer
# would send healthy messages there.
MAX_RECEIVES = 5
VISIBILITY_SECONDS = 6 * DISPATCHER.timeout_seconds

# SES receives for this local part at `reply_domain`, with anything after a plus.
REPLY_MAILBOX = "reply"
RECEIVING_REGIONS = frozenset(
    """af-south-1 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-southeast-1 ap-southeast-2 ap-southeast-3
    ca-central-1 eu-central-1 eu-north-1 eu-south-1 eu-west-1 eu-west-2 eu-west-3 il-central-1 me-south-1 sa-east-1
    us-east-1 us-east-2 us-west-1 us-west-2""".split()  # noqa: SIM905
)

# The names of the tags on each mail, which SES returns with each of its reports.
MAIL_TAG = "postfach-mail"
ROUND_TAG = "postfach-round"

METRIC_NAMESPACE = "Postfach"
_PREFIX = "POSTFACH_"


class Metric(StrEnum):
    # One for a failed mail and zero for a sent one, so its average is the rate and its sample count the total.
    MAILS_FAILED = "MailsFailed"
    OLDEST_DUE_SECONDS = "OldestDueSeconds"
    HANDLER_RUNS = "HandlerRuns"
    PREPARER_RUNS = "PreparerRuns"
    ERRORS = "Errors"


def dispatchers(send_rate: float) -> int:
    """How many dispatchers a queue may run at once, at four mails a second each.

    One could send six, and the rest is room for large mails. Two is the least that Lambda allows.
    """
    return min(1000, max(2, math.ceil(ORDINARY_SHARE * send_rate / 4)))


def background_concurrency(send_rate: float) -> int:
    """How many functions the queues, the stream and the schedules can run at once, while the stream has one shard."""
    stream_readers = sum(bool(function.stream_prefixes) for function in FUNCTIONS)
    schedules = sum(bool(function.schedule) for function in FUNCTIONS)
    # The ordinary and the express queue each have their own dispatchers.
    return 2 * dispatchers(send_rate) + CALLERS + stream_readers + schedules


def stack_name(stage: str) -> str:
    return f"postfach-{stage}"


class Environment(Value, omit_defaults=True):
    """A deployment's resources and settings.

    Functions get them as environment variables, and the command line reads those of the admin function.
    """

    stage: str
    url: str
    table: str
    queue: str
    express_queue: str
    dead_letter_queue: str
    alert_topic: str
    bucket: str
    secret: str
    sender: Address
    call_queue: str = ""
    configuration_set: str = ""
    # Mails a second. Zero turns pacing off.
    send_rate: float = 0
    smtp_secret: str = ""
    # HOST:PORT of a mailbox for development, reached without TLS or login.
    plain_smtp: str = ""
    redirect_all_to: Address | None = None
    reply_domain: str = ""
    # The receipt rule set that holds the rule for `reply_domain`.
    reply_rule_set: str = ""
    form_cache_seconds: int = 30
    # Cognito's settings, which only the admin function gets.
    user_pool: str = ""
    login_client: str = ""
    login_url: str = ""
    login_issuer: str = ""
    login_keys_url: str = ""

    @property
    def uses_ses(self) -> bool:
        return not (self.smtp_secret or self.plain_smtp)

    @property
    def functions(self) -> tuple[Function, ...]:
        return (*FUNCTIONS, INBOUND) if self.reply_domain else FUNCTIONS

    def command(self, words: str) -> str:
        """A command line that reaches this deployment."""
        target = "--local " if self.stage == LOCAL_STAGE else f"--stage {self.stage} "
        return f"postfach {target}{words}"

    @classmethod
    def from_variables(cls, variables: Mapping[str, str]) -> Self:
        own = {name.removeprefix(_PREFIX).lower(): text for name, text in variables.items() if name.startswith(_PREFIX)}
        return msgspec.convert(own, cls, strict=False, dec_hook=text_type)

    def variables(self) -> dict[str, str]:
        return {_PREFIX + name.upper(): str(value) for name, value in plain(self).items()}
