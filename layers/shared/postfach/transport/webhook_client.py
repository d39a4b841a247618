"""Posts to a webhook, and reads next to none of the answer."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import NamedTuple

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from postfach.transport import public_web

MAX_SECONDS: float = 15
_MAX_WAIT_SECONDS = 24 * 3600
# Slack's body is a code such as `channel_not_found`. Any other body is a stranger's text, and is not kept.
_ERROR_CODE, _MAX_CODE_BYTES = re.compile(rb"[a-z]+(_[a-z]+)+"), 64


class Response(NamedTuple):
    status: int | None
    words: str
    retry_after: timedelta = timedelta()
    timed_out: bool = False
    error_code: str = ""


def post(url: str, headers: Mapping[str, str], body: bytes, allow_loopback: bool, with_error_code: bool) -> Response:
    """Posts to a webhook, and returns as much of the answer as arrives within `MAX_SECONDS`. Thread-safe."""

    def read(response: requests.Response) -> Iterator[Response]:
        # A status counts even if its body never comes.
        yield (answer := Response(response.status_code, f"HTTP {response.status_code}", _retry_after(response)))
        if with_error_code and not response.ok:
            yield answer._replace(error_code=_error_code(response))

    try:
        return public_web.send(requests.Request("POST", url, headers, data=body), read, MAX_SECONDS, allow_loopback)
    except public_web.NoAnswer as error:
        return Response(None, str(error), timed_out=error.timed_out)


def _error_code(response: requests.Response) -> str:
    body = b""
    # `read` would take in the whole body after a chunk that claims a negative size.
    while len(body) <= _MAX_CODE_BYTES and (piece := response.raw.read1(_MAX_CODE_BYTES + 1, decode_content=False)):
        body += piece
    return body.strip().decode() if len(body) <= _MAX_CODE_BYTES and _ERROR_CODE.fullmatch(body.strip()) else ""


def _retry_after(response: requests.Response) -> timedelta:
    with contextlib.suppress(InvalidHeader, OverflowError, ValueError):
        return timedelta(
            seconds=min(Retry().parse_retry_after(response.headers.get("Retry-After", "0")), _MAX_WAIT_SECONDS)
        )
    return timedelta()
