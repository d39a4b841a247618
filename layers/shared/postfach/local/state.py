"""The state folder, through which `postfach --local` finds the running `postfach dev`."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from postfach.domain.errors import PostfachError
from postfach.foundation.topology import Environment


def folder() -> Path:
    return Path(os.environ.get("POSTFACH_STATE") or ".postfach").absolute()


@contextlib.contextmanager
def claimed() -> Iterator[IO[str]]:
    """Locks the state file and yields it. The lock ends with the process, so a file left by a crash misleads nobody."""
    folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    with _file().open("a") as file:
        if _is_locked(file, fcntl.LOCK_EX):
            raise PostfachError(f"postfach dev is already running from {folder()}. Set POSTFACH_STATE to run another.")
        file.truncate(0)
        yield file


def publish(file: IO[str], endpoint: str, environment: Environment) -> None:
    print(json.dumps({"endpoint": endpoint, "variables": environment.variables()}), file=file, flush=True)


def find() -> tuple[str, Environment]:
    with contextlib.suppress(FileNotFoundError, json.JSONDecodeError), _file().open() as file:
        if _is_locked(file, fcntl.LOCK_SH):
            running = json.load(file)
            return running["endpoint"], Environment.from_variables(running["variables"])
    raise PostfachError(f"postfach dev is not running from {folder()}. Start it, or set POSTFACH_STATE.")


def _file() -> Path:
    return folder() / "running.json"


def _is_locked(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
