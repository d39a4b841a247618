"""The real `cdk bootstrap` and `cdk deploy`, against a fresh emulator."""

import json
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest

from infra import bundles
from postfach.local import emulator
from postfach.local.resources import Resources
from postfach.project import config_file
from tests.bench import cold_start
from tests.harness.servers.dev import COMMAND, eventually
from tests.harness.stack.deployment import Deployment
from tests.harness.stack.template import ROOT


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deploy")
    settings = json.loads((ROOT / "cdk.json").read_text())
    app = f"{COMMAND.parent / 'python'} -m infra.app"
    (folder / "cdk.json").write_text(json.dumps({"app": app, "context": settings["context"]}))
    with emulator.running(folder / "emulator", PERSIST_STATE="0") as endpoint:
        variables = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        variables |= emulator.aws_variables(endpoint) | {"PYTHONPATH": str(ROOT), "CDK_HOME": str(folder / "home")}
        variables |= {
            "CDK_S3_FORCE_PATH_STYLE": "1",
            "CDK_DISABLE_CLI_TELEMETRY": "true",
            "CDK_DISABLE_VERSION_CHECK": "1",
        }

        def run(*words):
            done = subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True, check=False)
            assert not done.returncode, (done.stdout + done.stderr)[-2000:]
            assert not re.findall("^WARNING.*", done.stderr, re.MULTILINE)
            return done.stdout

        run.folder, run.endpoint = folder, endpoint
        run.cdk = lambda *words: run(ROOT / "node_modules" / ".bin" / "cdk", "--no-notices", *words)
        run.cdk("bootstrap", "--app", "", f"aws://000000000000/{emulator.REGION}")
        yield run


@pytest.fixture(scope="module")
def deployed(shell):
    own = config_file.EXAMPLE.read_text().replace("stages.prod", "stages.test")
    (shell.folder / "postfach.toml").write_text(own.replace("post@", "mail@").replace("ops@", "alerts@"))
    shell.cdk("deploy", "-c", "stage=test", "--require-approval", "never", "--outputs-file", "outputs.json")
    shell(COMMAND, "--stage", "test", "apply")
    shell(COMMAND, "--stage", "test", "domains", "add", "agency.example.com")


@pytest.mark.usefixtures("deployed")
def test_a_deployed_form_reaches_ses(shell):
    api = urlsplit(json.loads((shell.folder / "outputs.json").read_text())["postfach-test"]["FormUrl"]).hostname
    url = f"{shell.endpoint}/_aws/execute-api/{api.partition('.')[0]}/$default/f/acme-contact"
    with urlopen(Request(url, b'{"message": "Through the stack"}', {"Content-Type": "application/json"})) as answer:
        submission = json.load(answer)["id"]

    def sent():
        with urlopen(f"{shell.endpoint}/_ministack/ses/messages") as answer:
            return "office@example.com" in answer.read().decode()

    eventually(sent, 150)
    (mail,) = eventually(
        lambda: json.loads(shell(COMMAND, "--stage", "test", "--json", "mails", "list", "acme", "--status", "sent"))
    )
    assert mail["event"] == submission


@pytest.mark.usefixtures("deployed")
def test_the_selftest_passes_and_says_what_the_emulator_cannot_show(shell):
    steps = json.loads(shell(COMMAND, "--stage", "test", "--json", "selftest", "--from", "app@agency.example.com"))
    assert [step["step"] for step in steps if step["result"] != "ok"] == ["checksum", "delivery", "bounce"]


def test_the_layer_is_for_arm_with_bytecode_that_survives_cdk_s_dates():
    built = bundles.build()
    python = built.layer / "python"
    assert [path.name for path in python.rglob("*.so") if "x86" in path.name] == []
    assert list(python.glob("msgspec/*313-aarch64*.so"))
    for folder in (python / "postfach", python / "pynamodb", built.functions / "handler" / "functions" / "handler"):
        compiled = folder / "__pycache__" / "__init__.cpython-313.pyc"
        # The flag for a hash that is not checked.
        assert compiled.read_bytes()[4:8] == b"\x01\0\0\0"
    assert sum(path.stat().st_size for path in python.rglob("*")) < 200_000_000
    assert not shutil.which("jp.py", path=python / "bin")


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak from /proc.")
@pytest.mark.usefixtures("resources")
def test_every_function_takes_its_largest_input_from_the_built_layer_alone(ses):
    postfach = Deployment(Resources(os.environ["AWS_ENDPOINT_URL"]), ses)
    peaks = cold_start.largest_inputs(postfach)
    assert [function.name for function, peak in peaks.items() if peak > 0.6 * function.memory_mb] == []
    assert len(ses.accepted[-1].files) == 1
    assert len(postfach.alerts) == 1
    assert len(postfach.files()) == 1
