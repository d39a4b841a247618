"""Runs a function in its own process, one event at a time as in Lambda. Threads would mix up their requests."""

import contextlib
import importlib
import json
import os
import select
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import postfach
from postfach.foundation.topology import FUNCTIONS, INBOUND, Function


class Failed(Exception):
    """The function raised, died or timed out."""


class Context:
    def __init__(self, function: Function, seconds: Callable[[], float] = time.monotonic) -> None:
        self.function_name, self.aws_request_id = function.name, str(uuid.uuid4())
        self._seconds, self._ends = seconds, seconds() + function.timeout_seconds

    def get_remaining_time_in_millis(self) -> int:
        return int((self._ends - self._seconds()) * 1000)


class Worker:
    def __init__(self, function: Function, variables: dict[str, str], log: Path) -> None:
        self.function, self._variables, self._log = function, variables, log
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()
        self._stopped = False

    def start(self) -> "subprocess.Popen[bytes]":
        if self._stopped:
            raise Failed
        if not self._process or self._process.poll() is not None:
            with self._log.open("ab") as log:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, self.function.name],
                    env=os.environ | self._variables | {"POWERTOOLS_SERVICE_NAME": self.function.name},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    start_new_session=True,
                )
        return self._process

    def invoke(self, payload: dict[str, Any]) -> Any:
        with self._turn:
            process = self.start()
            assert process.stdin
            assert process.stdout
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(json.dumps(payload).encode() + b"\n")
                process.stdin.flush()
            answered = select.select([process.stdout], [], [], self.function.timeout_seconds)[0]
            line = process.stdout.readline() if answered else b""
            if not line:
                self._end()
        outcome = json.loads(line or "{}")
        if "result" not in outcome:
            raise Failed
        return outcome["result"]

    def stop(self, patience: float = 3) -> None:
        """Kills the process, after waiting up to `patience` seconds for the current event to finish."""
        self._stopped = True
        self._turn.acquire(timeout=patience)
        self._end()
        with contextlib.suppress(RuntimeError):
            self._turn.release()

    def _end(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


def _serve(name: str) -> None:
    # The answers get the real standard output, and whatever the function prints goes to the log.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    package = Path(postfach.__file__).parent
    sys.path.insert(0, str(package / "_task" if (package / "_task").is_dir() else package.parents[2]))
    function = next(function for function in (*FUNCTIONS, INBOUND) if function.name == name)
    module, _, attribute = function.handler.rpartition(".")
    handler = getattr(importlib.import_module(module), attribute)
    for line in sys.stdin.buffer:
        try:
            outcome = {"result": handler(json.loads(line), Context(function))}
        except Exception as error:
            outcome = {"error": type(error).__name__}
        sys.stdout.flush()
        print(json.dumps(outcome), file=answers, flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
