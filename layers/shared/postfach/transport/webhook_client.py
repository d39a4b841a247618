"""Posts to a stranger's server: only to a public address, without redirects, and reading next to none of the answer."""

import contextlib
import ipaddress
import re
import signal
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any, NamedTuple

import requests
from requests_hardened.ip_filter import InvalidIPAddress
from requests_hardened.ip_filter_adapter import IPFilterAdapter
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

MAX_SECONDS: float = 15
_MAX_WAIT_SECONDS = 24 * 3600
# Slack's body is a code such as `channel_not_found`. Any other body is a stranger's text, and is not kept.
_ERROR_CODE, _MAX_CODE_BYTES = re.compile(rb"[a-z]+(_[a-z]+)+"), 64
# What to record for each kind of error, the most specific first. An error's own text would quote the URL.
_CAUSES = {
    InvalidIPAddress: "The host's address is not public.",
    requests.exceptions.SSLError: "TLS failed. Check the certificate.",
    requests.Timeout: "No answer in time.",
    requests.exceptions.InvalidSchema: "The URL must begin with https://.",
}


class Response(NamedTuple):
    status: int | None
    words: str
    retry_after: timedelta = timedelta()
    timed_out: bool = False
    error_code: str = ""


class _Adapter(IPFilterAdapter):  # type: ignore[misc]
    """An adapter that also refuses reserved and site-local addresses.

    The library resolves the name once, checks that address and connects to it, but it lets `::a.b.c.d` pass.
    """

    def build_connection_pool_key_attributes(self, *given: Any, **named: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*given, **named)
        address = ipaddress.ip_address(host["host"].strip("[]"))
        if not address.is_loopback and (address.is_reserved or getattr(address, "is_site_local", False)):
            raise InvalidIPAddress
        return host, pool


class _TooSlow(BaseException):
    """Raised when a call's time is up. It is a `BaseException`, so that no library takes it for its own error."""


def post(url: str, headers: Mapping[str, str], body: bytes, allow_loopback: bool, with_error_code: bool) -> Response:
    answer = None
    is_https = url.lower().startswith("https://")
    try:
        if not (is_https or allow_loopback):
            raise requests.exceptions.InvalidSchema
        request = requests.Request("POST", url, headers, data=body).prepare()
        # The adapter is used without a session, which would read the whole body of a redirect, and take proxies and
        # logins from the environment.
        adapter = _Adapter(is_https, allow_loopback)
        with _time_limit(), contextlib.closing(adapter), adapter.send(request, stream=True) as response:
            answer = Response(response.status_code, f"HTTP {response.status_code}", _retry_after(response))
            if with_error_code and not response.ok:
                return answer._replace(error_code=_error_code(response))
            return answer
    except (requests.RequestException, HTTPError, ValueError) as error:
        cause = next((text for kind, text in _CAUSES.items() if isinstance(error, kind)), "No connection.")
        # A status counts even if its body never comes.
        return answer or Response(None, cause, timed_out=isinstance(error, requests.Timeout))


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    """Limits the whole block to `MAX_SECONDS`. A socket's timeout cannot, as it starts anew with each byte."""

    def ring(*_: object) -> None:
        raise _TooSlow

    earlier = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, MAX_SECONDS)
    try:
        yield
    except _TooSlow:
        raise requests.Timeout from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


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
