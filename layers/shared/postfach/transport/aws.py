"""Builds AWS's clients, all on the table's session, and puts their errors into sentences."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, NoRegionError
from botocore.session import Session

from postfach.domain.errors import Invalid

if TYPE_CHECKING:
    import boto3

# The SDK's own timeouts of a minute outlast every function.
PROMPT = Config(connect_timeout=2, read_timeout=5, retries={"total_max_attempts": 3, "mode": "standard"})

Refused = ClientError
ERRORS = (BotoCoreError, ClientError)


class Clients:
    def __init__(self, session: Session | None = None) -> None:
        self.session = session or Session()
        # The SDK's own user agent is put together twice for each call, which takes an eighth of its CPU.
        self.session.set_default_client_config(Config(user_agent="postfach"))

    @property
    def region(self) -> str:
        return str(self.session.get_config_variable("region"))

    def create(self, service: str, config: Config = PROMPT) -> Any:
        return self._boto3.client(service, config=config)

    def create_lean(self, service: str, config: Config = PROMPT) -> Any:
        """Creates a client without boto3, for taking a post, sending a mail or starting a command.

        Importing boto3 would add a tenth to each cold start there.
        """
        return self.session.create_client(service, config=config)

    @cached_property
    def _boto3(self) -> "boto3.Session":
        import boto3

        return boto3.Session(botocore_session=self.session)


@contextlib.contextmanager
def as_refusal() -> Iterator[None]:
    """Turns AWS's error into a refusal that a page shows."""
    try:
        yield
    except ERRORS as error:
        raise Invalid("aws.failed", cause=explain(error)) from None


def explain(error: BaseException) -> str:
    match error:
        case NoCredentialsError():
            return "There are no AWS credentials. Log in as for the AWS CLI, or use --local for `postfach dev`."
        case NoRegionError():
            return "There is no AWS region. Name the stage in postfach.toml, set AWS_DEFAULT_REGION, or use --local."
        case ClientError():
            return f"AWS refused {error.operation_name}: {error.response['Error'].get('Message') or error}"
    return str(error)
