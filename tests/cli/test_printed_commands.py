"""A command that Postfach prints can be pasted, and reaches the deployment that it is about."""

import ast
import json
import re
import shlex

import pytest
from botocore import xform_name
from botocore.session import Session

from postfach.cli import main
from postfach.domain.alerts import AlertKind
from postfach.domain.tenancy.scope import Scope
from postfach.services.alerts.advice import Alert
from postfach.services.alerts.alerter import Alerter
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import answering, calling
from tests.harness.stack.template import ROOT, resources, synthesised

# Newer than the pinned botocore.
UNKNOWN_TO_THE_SDK = {"put-account-delivery-attributes"}


def parse(line):
    """As the real parser does, without running the command. Gives the options of `postfach` itself."""
    words = main.options_first(shlex.split(line)[1:])
    own = main.app.make_context("postfach", list(words)).params
    while words[0].startswith("--"):
        del words[: 2 if words[0] == "--stage" else 1]
    command = main.app
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    command.make_context(command.name, words)
    return own


def commands(program, text):
    return re.findall(rf"(?:^|(?<=[ `>])){program} [a-z-][^`<\n]*", text, re.MULTILINE)


def in_the_source():
    """Each `.command("…")`, with a word for each value, and each command that a text quotes."""
    for file in (file for folder in ("layers", "functions", "infra") for file in (ROOT / folder).rglob("*")):
        if file.suffix not in (".py", ".html", ".toml"):
            continue
        text = file.read_text(encoding="utf-8")
        yield from re.findall(r"(?:`|<code>)(postfach (?!--local`)[^`<{]+)[`<]", text)
        for node in ast.walk(ast.parse(text)) if file.suffix == ".py" else ():
            match node:
                case ast.Call(ast.Attribute(owner, "command"), [ast.Constant() | ast.JoinedStr() as words]) if (
                    re.search(r"(target|environment)$", ast.unparse(owner))
                ):
                    parts = getattr(words, "values", [words])
                    yield "postfach " + "".join(one.value if isinstance(one, ast.Constant) else "x" for one in parts)


@pytest.mark.parametrize("line", ["postfach doctor --stag test", "postfach mails show", "postfach mail list system"])
def test_the_check_bites(line):
    with pytest.raises(Exception, match=r"stag|identifier|'mail'"):
        parse(line)


def test_the_commands_of_doctor_and_the_command_line_parse():
    found = set(in_the_source())
    assert found >= {"postfach init", "postfach domains add x", "postfach suppressions remove x x"}
    for line in found:
        parse(line)


def test_the_commands_of_every_alert_parse(postfach):
    postfach.redeploy(stage="test")
    for kind in AlertKind:
        alert = Alert(kind, Scope.parse("acme/www/contact"), "an-id", about_notification=True)
        Alerter(postfach.wiring.alert_topic, postfach.environment).send(alert)
    assert {parse(line)["stage"] for line in commands("postfach", "\n".join(postfach.alerts))} == {"test"}


def test_an_alarm_s_command_names_its_stage():
    for alarm in resources(synthesised(), "CloudWatch::Alarm").values():
        assert [parse(line)["stage"] for line in commands("postfach", alarm["AlarmDescription"])] == ["prod"]


def test_doctor_s_aws_commands_fit_the_api_and_name_the_region(postfach):
    postfach.redeploy(stage="test")
    postfach.ses.account = {"PricingAttributes": {"CurrentPlan": "ESSENTIALS"}}
    listed = {"Subscriptions": [{"SubscriptionArn": f"{postfach.environment.alert_topic}:1", "Protocol": "email"}]}
    postfach.fail(calling("ListSubscriptionsByTopic"), lambda: answering(200, listed))
    postfach.fail(calling("GetSubscriptionAttributes"), lambda: answering(200, {"Attributes": {}}))
    with pytest.raises(Refused) as refusal:
        postfach.cli("doctor")
    found = commands("aws", "\n".join(one["fix"] for one in json.loads(refusal.value.args[1])))
    assert {line.split()[1] for line in found} == {"sns", "events", "sesv2"}
    for _, service, operation, *words in map(shlex.split, found):
        assert words[-2:] == ["--region", "eu-central-1"]
        if operation not in UNKNOWN_TO_THE_SDK:
            model = Session().get_service_model(service)
            shape = model.operation_model(
                {xform_name(one, "-"): one for one in model.operation_names}[operation]
            ).input_shape
            # The AWS CLI renames SNS's `Endpoint`, which would clash with an option of its own.
            given = {word[2:].removeprefix("notification-") for word in words[:-2] if word.startswith("--")}
            needed, known = (
                {xform_name(one, "-") for one in names} for names in (shape.required_members, shape.members)
            )
            assert needed <= given <= known
