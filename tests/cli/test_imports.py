"""A command loads only what it needs."""

import os
import re
import subprocess

import pytest

from postfach.cli.catalogue import Catalogue
from tests.harness.servers.dev import COMMAND


def imported_by(*words):
    verbose = os.environ | {"PYTHONVERBOSE": "1"}
    done = subprocess.run([COMMAND, *words], env=verbose, capture_output=True, text=True, check=True)
    return set(re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE))


@pytest.mark.slow
def test_the_help_loads_no_command_and_none_of_awss_libraries():
    modules = imported_by("--help")
    assert not {name for name in modules if name.startswith("postfach.cli.commands")}
    assert "typer" in modules
    assert not modules & {"botocore", "pynamodb", "aws_lambda_powertools"}


@pytest.mark.slow
def test_a_command_loads_no_other_and_none_of_their_libraries():
    modules = imported_by("mails", "list", "--help")
    assert {name for name in modules if name.startswith("postfach.cli.commands.")} == {"postfach.cli.commands.mails"}
    assert not modules & {"boto3", "jinja2", "css_inline", "pyrage", "tomlkit", "xlsxwriter", "flask"}


@pytest.mark.parametrize("name", Catalogue().commands)
def test_each_listed_command_can_be_loaded(name):
    assert Catalogue().commands[name].name == name
