import contextlib
import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from infra import slim_botocore
from postfach.local import emulator
from tests.harness.servers.receiver import Receiver
from tests.harness.servers.ses import ScriptedSes
from tests.harness.stack import template
from tests.harness.stack.deployment import Deployment
from tests.harness.stack.shortcut import NearResources

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ |= {
    "JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION": "1",
    "JSII_SILENCE_WARNING_DEPRECATED_NODE_VERSION": "1",
}
# The SDK makes so many short-lived objects that collecting them at the usual pace takes a tenth of the time.
gc.set_threshold(100_000, 20, 100)
# Until the emulator runs, nothing answers there.
emulator.confine("http://127.0.0.1:1")


@pytest.fixture(scope="session")
def ses():
    with ScriptedSes() as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def resources(tmp_path_factory, ses):
    with emulator.running(tmp_path_factory.mktemp("emulator"), PERSIST_STATE="0", S3_PERSIST="0") as endpoint:
        emulator.confine(endpoint)
        os.environ["AWS_ENDPOINT_URL_SESV2"] = ses.url
        yield NearResources(endpoint)


@pytest.fixture
def postfach(resources, ses):
    """Each test also holds that its faults fired, that no error was logged, and that the roles allow every call."""
    deployment = Deployment(resources, ses)
    yield deployment
    assert deployment.faults == [], "A fault never fired."
    assert deployment.errors_expected or deployment.logged("frames") == []
    denied = {
        (call.function, action) for call in deployment.calls for action in template.denied(call, deployment.environment)
    }
    assert denied == set()
    assert {call.service for call in deployment.calls} - slim_botocore.SERVICES == set(), "The layer lacks a service."
    resources.dynamodb.delete_table(TableName=deployment.name)


@pytest.fixture
def set_template(postfach, tmp_path):
    def save(scope, name, html, subject="Subject", text=None):
        files = {"--html": html, "--text": text}
        for option, source in files.items():
            (tmp_path / option).write_text(source or "", encoding="utf-8")
        options = [
            word for option, source in files.items() if source is not None for word in (option, tmp_path / option)
        ]
        return postfach.cli("templates", "set", scope, name, "--subject", subject, *options)

    return save


@pytest.fixture
def hook(postfach):
    """Adds a webhook, and gives its receiver."""
    with contextlib.ExitStack() as stack:

        def add(scope, *options):
            receiver = stack.enter_context(Receiver())
            receiver.id, receiver.secret = postfach.cli("webhooks", "add", scope, receiver.url, *options).values()
            return receiver

        yield add


@pytest.fixture
def back_up(postfach, tmp_path):
    """Writes a backup, and gives the arguments that restore it."""
    recipient = postfach.cli("backup-key", tmp_path / "key")["recipient"]

    def write():
        postfach.cli("backup", tmp_path / "backup", "--recipient", recipient)
        return tmp_path / "backup", "--identity", tmp_path / "key"

    return write


@pytest.fixture
def empty(resources, ses):
    return lambda: Deployment(resources, ses, with_tenants=False)
