"""Connects the store and builds the transports. Only an entry point asks for it, and passes on what is needed."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from postfach import store
from postfach.foundation.topology import Environment
from postfach.transport.alert_topic import AlertTopic
from postfach.transport.aws import Clients
from postfach.transport.bucket import Bucket
from postfach.transport.queues import Queues
from postfach.transport.secrets import Secrets
from postfach.transport.ses_account import SesAccount
from postfach.transport.ses_receiving import SesReceiving
from postfach.transport.stack import Stack
from postfach.transport.user_pool import UserPool

if TYPE_CHECKING:
    from postfach.transport.outgoing import MailTransport

T = TypeVar("T")


class Wiring:
    """A deployment's transports. Each builds its client when it is first used, which keeps cold starts short."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.clients = clients = Clients(store.connect(environment.table))
        self.queues = Queues(clients, environment)
        self.bucket = Bucket(clients, environment.bucket)
        self.alert_topic = AlertTopic(clients, environment.alert_topic)
        self.secrets = Secrets(clients, environment.secret)
        self.user_pool = UserPool(clients, environment.user_pool)
        self.stack = Stack(clients, environment.stage)
        self.ses = SesAccount(clients)
        self.receiving = SesReceiving(clients, environment)
        self.built: dict[Callable[[Wiring], Any], object] = {}

    def once(self, build: Callable[["Wiring"], T]) -> T:
        """Builds an object on first use and returns the same one later, so a warm function keeps it between calls."""
        if build not in self.built:
            self.built[build] = build(self)
        return cast(T, self.built[build])

    @cached_property
    def transport(self) -> "MailTransport":
        if self.environment.uses_ses:
            from postfach.transport.ses import Ses

            return Ses(self.clients, self.environment.configuration_set)
        from postfach.transport.smtp import Smtp

        return Smtp(self.environment, self.secrets)


_current: Wiring | None = None


def use(wiring: Wiring) -> None:
    global _current
    _current = wiring


def current() -> Wiring:
    global _current
    _current = _current or Wiring(Environment.from_variables(os.environ))
    return _current
