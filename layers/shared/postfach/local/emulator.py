"""Runs the AWS emulator ministack in a child process, which ends with this one, however this one ends."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from postfach.domain.errors import PostfachError

HOST = "127.0.0.1"
REGION = "eu-central-1"
_START_SECONDS = 60


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def aws_variables(endpoint: str) -> dict[str, str]:
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_REGION": REGION,
        "AWS_ACCESS_KEY_ID": "local",
        "AWS_SECRET_ACCESS_KEY": "local",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": HOST,
        "no_proxy": HOST,
    }


def confine(endpoint: str) -> None:
    """Points this process and its children at the emulator alone, whatever AWS settings the shell had."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(aws_variables(endpoint))


@contextlib.contextmanager
def running(folder: Path, **settings: str) -> Iterator[str]:
    """Runs the emulator, and yields its URL. The emulator keeps its data in `folder` when it is stopped."""
    port = free_port()
    endpoint = f"http://{HOST}:{port}"
    folder.mkdir(parents=True, exist_ok=True)
    variables = {
        "PATH": os.environ.get("PATH", ""),
        "TMPDIR": str(folder),
        "BIND_HOST": HOST,
        "MINISTACK_HOST": HOST,
        "GATEWAY_PORT": str(port),
        "MINISTACK_REGION": REGION,
        "IOT_MTLS_ENABLED": "0",
        "SFTP_ENABLED": "0",
        "LAMBDA_EXECUTOR": "local",
        "DOCKER_HOST": f"unix://{folder}/no-docker.sock",
        "PERSIST_STATE": "1",
        "STATE_DIR": str(folder / "state"),
        "S3_PERSIST": "1",
        "S3_DATA_DIR": str(folder / "s3"),
        "LOG_LEVEL": "WARNING",
    }
    log = folder / "ministack.log"
    with log.open("wb") as output:
        # In its own session the emulator gets no Ctrl-C, so it ends only after the workers have stopped.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=variables | aws_variables(endpoint) | settings,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    with process:
        _await(port, process, log)
        yield endpoint


def _await(port: int, process: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection((HOST, port)):
            return
        time.sleep(0.05)
    process.kill()
    raise PostfachError(f"The emulator did not start. See {log}.")


def _stop_with_parent() -> None:
    while os.read(0, 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    from ministack.app import main

    threading.Thread(target=_stop_with_parent, daemon=True).start()
    main()
