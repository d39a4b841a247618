"""What the commands print for a person."""

import os
import subprocess
import tomllib

import pytest

from postfach.cli import target
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.servers.dev import COMMAND
from tests.harness.stack.doors import Refused
from tests.harness.stack.template import ROOT


def test_lists_are_newest_first_and_can_be_narrowed(postfach):
    old = postfach.submit({"email": "old@example.org"})
    postfach.clock.sleep(7200)
    theirs = postfach.submit(form="other")
    postfach.clock.sleep(1)
    new = postfach.submit({"_gotcha": "x"})

    def listed(*words):
        return [one["id"] for one in postfach.cli("submissions", "list", *words)]

    assert listed("system") == [new, theirs, old]
    assert listed("acme") == listed("acme/www") == listed("acme/www/contact") == [new, old]
    assert (
        listed("acme", "--since", "1h")
        == listed("acme", "--since", "2041-03-06T11:00+01:00")
        == listed("acme", "--limit", 1)
        == [new]
    )
    assert listed("system", "--email", "OLD@example.org") == [old]


def test_tables_are_readable_and_a_visitor_cannot_steer_the_terminal(postfach):
    submission = postfach.submit({"email": VISITOR, "message": "[bold]Hello\x1b[2J\x07", "\x1b]0;x": "y"})
    postfach.run()
    for words, expected in [
        (("submissions", "list", "acme"), (submission, VISITOR, "[bold]Hello")),
        (("submissions", "show", submission), (VISITOR, "accepted")),
        (("mails", "list", "acme"), (OWNER, "sent")),
        (("stats", "acme"), ("2041-03-04", "acme/www/contact")),
        (("spam", "acme"), ("Posts: 1",)),
        (("templates", "list"), ("two_factor_code", "built-in")),
        (("templates", "preview", "acme", "two_factor_code"), ("Subject: Your sign-in code", "482913")),
        (("translations", "list", "acme", "de"), ("welcome.title", "Willkommen")),
        (("suppressions", "list"), ("No address is suppressed.",)),
    ]:
        printed = postfach.printed(*words)
        assert all(text in printed for text in expected), printed
        assert not {"\x1b", "\x07"} & set(printed)


@pytest.mark.parametrize(
    ("words", "sentence"),
    [
        ("submissions list nowhere", "There is no scope nowhere"),
        ("submissions list other/www/contact", "There is no scope"),
        ("submissions list a//b", "is not a scope"),
        ("submissions list acme --since tomorrow", "is not a time"),
        ("submissions show x", "There is no submission x"),
        ("api-keys create acme", "belongs to a site"),
        ("templates set acme welcome --html /nowhere", "/nowhere: No such file"),
        ("templates show acme nowhere", "There is no template nowhere"),
        ("tenants delete system --yes", "not a tenant"),
        ("users remove nobody@example.com", "There is no user"),
    ],
)
def test_a_failure_is_a_sentence_that_names_the_cause(postfach, words, sentence):
    with pytest.raises(Refused, match=sentence):
        postfach.cli(*words.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "without", "sentence"),
    [
        ("--local", "", "postfach dev is not running"),
        ("--stage=test", "", "There is no stack postfach-test in eu-central-1"),
        ("--json", "KEY", "There are no AWS credentials"),
        ("--json", "REGION", "There is no AWS region"),
    ],
)
def test_a_missing_stack_or_missing_credentials_give_one_sentence(resources, tmp_path, option, without, sentence):
    variables = {name: value for name, value in os.environ.items() if not (without and without in name)}
    done = subprocess.run(
        [COMMAND, option, "stats", "system"], cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    assert done.stderr.startswith(sentence)


def test_a_misspelt_key_is_pointed_out_and_the_switches_may_come_last(postfach):
    printed = postfach.printed("translations", "set", "acme", "de", "welcome.titel", "Hallo")
    assert printed == "Saved. welcome.titel is a new key. Did you mean welcome.title? No template of acme uses it.\n"
    assert postfach.printed("mails", "list", "acme", "--json") == "[]\n"


@pytest.mark.parametrize(
    "words",
    ["--stage test stats acme", "stats acme --stage test", "stats --stage=test acme", "stats --stage test acme"],
)
def test_the_stage_may_be_named_anywhere(postfach, monkeypatch, words):
    chosen = []
    monkeypatch.setattr(target, "choose", chosen.append)
    assert postfach.cli(*words.split()) == []
    assert chosen == ["test"]


def test_a_stage_needs_a_name_and_is_plain_text_after_two_dashes(postfach):
    with pytest.raises(Refused, match="--stage needs the name"):
        postfach.cli("doctor", "--stage")
    postfach.cli("translations", "set", "acme", "de", "welcome.title", "--", "--stage")
    assert "--stage" in postfach.printed("translations", "list", "acme", "de")


@pytest.mark.slow
def test_the_version_needs_no_deployment():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert subprocess.check_output([COMMAND, "--version"], text=True) == f"postfach {version}\n"
