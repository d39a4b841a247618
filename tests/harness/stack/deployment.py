"""A fresh Postfach on the emulator. It records each call to AWS, and can make one fail."""

import io
import json
import uuid
from datetime import date
from functools import cache
from typing import NamedTuple
from unittest import mock

from msgspec.structs import replace

from postfach.domain.tenancy import config
from postfach.domain.tenancy.actor import OPERATOR
from postfach.foundation import clock
from postfach.local.triggers import Stream
from postfach.operations.tenancy import configuration
from postfach.runtime import wiring
from tests.harness.data.example import ORIGIN, OWNER, URL
from tests.harness.stack.clock import FakeClock
from tests.harness.stack.doors import Doors
from tests.harness.stack.inspection import Inspection
from tests.harness.stack.shared_session import SharedSession
from tests.harness.stack.triggers import Triggers

# Each scope has a sibling, so that a test notices what crosses a border.
_TENANTS = f"""
[tenants.acme]
name = "Acme GmbH"
notify = ["{OWNER}"]
timezone = "Europe/Berlin"
[tenants.acme.sites.shop]
name = "Acme Shop"
[tenants.acme.sites.shop.forms.orders]
[tenants.acme.sites.www]
name = "Acme"
origins = ["{ORIGIN}"]
[tenants.acme.sites.www.forms.careers]
[tenants.other]
notify = ["desk@example.net"]
[tenants.other.sites.www.forms.other]
[tenants.acme.sites.www.forms.contact]
"""
_shared_session = cache(SharedSession)


def _toml(value):
    match value:
        case dict():
            return "{" + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + "}"
        case list():
            return f"[{', '.join(map(_toml, value))}]"
        case date():
            return value.isoformat()
    return json.dumps(value, ensure_ascii=False)


class Call(NamedTuple):
    function: str
    service: str
    operation: str
    parameters: dict


class Deployment(Doors, Triggers, Inspection):
    def __init__(self, resources, ses, with_tenants=True):
        self.resources, self.ses, self.clock = resources, ses, FakeClock()
        self.name = f"test-{uuid.uuid4().hex[:12]}"
        self.environment = resources.provide(self.name, URL, configuration_set="postfach")
        self.calls, self.messages, self.log, self.function = [], [], io.StringIO(), None
        self.errors_expected, self.faults, self._alerts, self._delays = False, [], [], {}
        self._written, self._session, self._calls_queued = set(), _shared_session(resources), False
        self._stream = Stream(resources, self.name)
        ses.reset(self.clock)
        self.redeploy()
        if with_tenants:
            self.configure()

    def redeploy(self, **settings):
        self.environment = replace(self.environment, **settings)
        with mock.patch("pynamodb.connection.base.get_session", return_value=self._session):
            self.wiring = wiring.Wiring(self.environment)
        clock.use(self.clock)
        self._session.watch, self._session.disturb = self._watch, self._disturb
        self.interceptors = []
        wiring.use(self.wiring)

    def own_session(self):
        """For hooks that must not outlive the test."""
        self._session = SharedSession(self.resources)
        self.redeploy()
        return self._session

    def configure(self, acme=None, **form):
        """Sets the form `contact`, and its tenant."""

        def toml(settings):
            return "".join(f"{key} = {_toml(value)}\n" for key, value in settings.items())

        text = _TENANTS.replace("[tenants.acme]\n", f"[tenants.acme]\n{toml(acme or {})}") + toml(form)
        configuration.apply(OPERATOR, config.parse(text).declarations)

    def fail(self, when, error, times=1):
        """Makes the next calls that satisfy `when` raise, or runs `error` before them. They must come."""
        self.errors_expected = True
        self.faults += [(when, error)] * times

    def fail_always(self, when, error):
        """Makes every call that satisfies `when` raise. One must come."""

        def intercept(call, **_):
            if when(call):
                raise error

        self.fail(when, error)
        self.interceptors.append(intercept)

    def _drain(self, url):
        sqs = self.resources.sqs
        while messages := sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
            handles = [{"Id": str(n), "ReceiptHandle": one["ReceiptHandle"]} for n, one in enumerate(messages)]
            sqs.delete_message_batch(QueueUrl=url, Entries=handles)
            yield from (message["Body"] for message in messages)

    def _watch(self, params, model, context, **_):
        context["call"] = Call(self.function, model.service_model.service_name, model.name, dict(params))
        if self.function:
            self.calls.append(context["call"])
        self._calls_queued |= model.name == "SendMessage"
        if model.name == "SendMessageBatch":
            self._written.add(params["QueueUrl"])
            # The delays pass by the fake clock instead.
            self._delays |= {
                one["MessageBody"]: self.clock.seconds() + one["DelaySeconds"]
                for one in params["Entries"]
                if one["DelaySeconds"]
            }
            params["Entries"] = [one | {"DelaySeconds": 0} for one in params["Entries"]]

    def _disturb(self, context, **hook):
        for fault in self.faults:
            when, error = fault
            if when(context["call"]):
                self.faults.remove(fault)
                if isinstance(error, BaseException):
                    raise error
                if answer := error():
                    return answer
                break
        interceptors = [*self.interceptors, getattr(self.resources, "shortcut", lambda **_: None)]
        return next(filter(None, (intercept(call=context["call"], **hook) for intercept in interceptors)), None)
