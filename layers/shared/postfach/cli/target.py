"""Which deployment the commands talk to."""

import os

from postfach.domain.tenancy.actor import OPERATOR, Actor
from postfach.foundation.topology import Environment
from postfach.local import emulator, state
from postfach.project import config_file
from postfach.runtime import wiring
from postfach.transport.aws import Clients
from postfach.transport.stack import Stack

_stage: str | None = None


def choose(stage: str | None) -> None:
    """Sets the stage that the commands talk to. None means the running `postfach dev`."""
    global _stage
    _stage = stage


def is_local() -> bool:
    return _stage is None


def connect() -> Actor:
    """Connects to the chosen deployment, and returns the operator: the actor for whoever has its credentials."""
    wiring.use(wiring.Wiring(_deployed(_stage) if _stage else _local()))
    return OPERATOR


def wired() -> wiring.Wiring:
    """The wiring of the deployment that `connect` has found."""
    return wiring.current()


def command(words: str) -> str:
    return wired().environment.command(words)


def _local() -> Environment:
    endpoint, environment = state.find()
    emulator.confine(endpoint)
    return environment


def _deployed(stage: str) -> Environment:
    stages = config_file.read(config_file.DEFAULT).stages if config_file.DEFAULT.exists() else {}
    if region := (stages[stage].region if stage in stages else os.environ.get("AWS_REGION")):
        os.environ["AWS_DEFAULT_REGION"] = region
    return Stack(Clients(), stage).environment()
