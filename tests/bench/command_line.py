"""The CPU of a whole `postfach` process, beside that of a process that builds one boto3 client."""

import os
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from unittest import mock

from postfach.local import state
from tests.bench import sample
from tests.bench.figures import compared
from tests.harness.servers.dev import COMMAND

_RUNS, _SUBMISSIONS = 15, 25
_BASELINE = (sys.executable, "-c", "import boto3; boto3.client('dynamodb')")
_COMMANDS = ("--help", "--local submissions list acme", "--local mails list acme")


def beside_one_client(postfach):
    postfach.configure(**sample.UNLIMITED)
    for _ in range(_SUBMISSIONS):
        postfach.submit(sample.enquiry())
    postfach.run()
    seconds = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, POSTFACH_STATE=folder),
        state.claimed() as file,
    ):
        state.publish(file, os.environ["AWS_ENDPOINT_URL"], postfach.environment)
        for _ in range(_RUNS):
            seconds["baseline"].append(_cpu_seconds(*_BASELINE))
            for words in _COMMANDS:
                seconds[words].append(_cpu_seconds(COMMAND, *words.split()))
    for words in _COMMANDS:
        yield f"CPU of postfach {words}", *compared(seconds[words], seconds["baseline"], "one boto3 client")


def _cpu_seconds(*command):
    # An installed package has bytecode, and a checkout gets it only if Python may write it.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, env=variables, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
