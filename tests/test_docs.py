"""The manual names only what exists, and all that a user can meet."""

import re

import msgspec

from postfach.domain.alerts import AlertKind
from postfach.domain.tenancy.config import Stage
from postfach.domain.tenancy.settings import Settings
from tests.harness.stack.template import ROOT, resources, synthesised


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def test_each_promise_names_a_test_that_exists():
    tests = {
        name
        for file in (ROOT / "tests").rglob("test_*.py")
        for name in re.findall(r"def (test_\w+)", file.read_text(encoding="utf-8"))
    }
    assert set(re.findall(r"`(test_\w+)`", page("guarantees"))) - tests == set()


def test_the_runbook_has_a_section_for_each_alert_and_alarm():
    alarms = {
        one["AlarmName"].removeprefix("postfach-prod-")
        for one in resources(synthesised(), "CloudWatch::Alarm").values()
    }
    sections = {
        name for heading in re.findall("^### (.*)", page("runbook"), re.MULTILINE) for name in heading.split(", ")
    }
    assert sections == alarms | set(AlertKind)


def test_every_setting_is_documented():
    names = [field.name for kind in (Settings, Stage) for field in msgspec.structs.fields(kind)]
    assert [name for name in names if f"`{name}`" not in page("configuration")] == []


def test_each_default_that_is_a_number_or_a_switch_is_the_one_in_the_manual():
    documented = {
        name: default.replace(",", "").strip("`").split("`")[0]
        for names, default in re.findall(r"(?m)^\| (`.*?`) \| (.*?) \|", page("configuration"))
        for name in re.findall(r"\w+", names)
    }
    fields = [field for kind in (Settings, Stage) for field in msgspec.structs.fields(kind)]
    defaults = {field.name: str(field.default).lower() for field in fields if isinstance(field.default, int)}
    assert defaults == {name: documented[name] for name in defaults}
