"""Deployments outside pytest, for the soak and the benchmark."""

import contextlib
import logging
import os
import tempfile
from pathlib import Path

from postfach.local import emulator
from tests.harness.servers.ses import ScriptedSes


@contextlib.contextmanager
def emulated():
    # The emulator's modules would print everyone's log lines between the figures.
    logging.basicConfig(handlers=[logging.NullHandler()], force=True)
    """Gives the emulator's address and a scripted SES."""
    with (
        tempfile.TemporaryDirectory() as folder,
        emulator.running(Path(folder), PERSIST_STATE="0", S3_PERSIST="0") as endpoint,
        ScriptedSes() as ses,
    ):
        emulator.confine(endpoint)
        os.environ["AWS_ENDPOINT_URL_SESV2"] = ses.url
        yield endpoint, ses
        ses.shutdown()
