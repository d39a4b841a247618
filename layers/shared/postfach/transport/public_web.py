"""A request to a stranger's server: only to a public address, without redirects, and within a time limit."""

import contextlib
import ipaddress
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from functools import cache
from typing import Any, TypeVar

import requests
import requests.adapters
from requests_hardened.ip_filter import InvalidIPAddress
from requests_hardened.ip_filter_adapter import IPFilterAdapter
from urllib3.exceptions import HTTPError
from urllib3.util import create_urllib3_context

T = TypeVar("T")
Reader = Callable[[requests.Response], Iterator[T]]

_TIMEOUTS = (requests.Timeout, TimeoutError)
# What to record for each kind of error, the most specific first. An error's own text would quote the URL.
_CAUSES: dict[type[Exception] | tuple[type[Exception], ...], str] = {
    InvalidIPAddress: "The host's address is not public.",
    requests.exceptions.SSLError: "TLS failed. Check the certificate.",
    _TIMEOUTS: "No answer in time.",
    requests.exceptions.InvalidSchema: "The URL must begin with https://.",
}


class NoAnswer(Exception):
    def __init__(self, error: Exception) -> None:
        super().__init__(next((text for kind, text in _CAUSES.items() if isinstance(error, kind)), "No connection."))
        self.timed_out = isinstance(error, _TIMEOUTS)


def send(request: requests.Request, read: Reader[T], seconds: float, allow_loopback: bool) -> T:
    """Sends a request, and returns the last value that `read` yields within `seconds`, or raises `NoAnswer`.

    A socket's timeout cannot limit a call, as it starts anew with each byte. So another thread makes the call, and
    this one waits for that and then hangs up. Any thread may call it.
    """
    exchange, thread, yielded = _Exchange(seconds, allow_loopback), futures.ThreadPoolExecutor(1), list[T]()
    try:
        thread.submit(yielded.extend, exchange.run(request.prepare(), read)).result(seconds)
        return yielded[-1]
    except (requests.RequestException, HTTPError, ValueError, TimeoutError) as error:
        if yielded:
            return yielded[-1]
        raise NoAnswer(error) from None
    finally:
        exchange.hang_up()
        thread.shutdown(wait=False)


class _Exchange:
    """One request and its answer, which another thread can end at any point."""

    def __init__(self, seconds: float, allow_loopback: bool) -> None:
        self._seconds, self._allow_loopback = seconds, allow_loopback
        self._socket: socket.socket | None = None
        self._is_over, self._lock = False, threading.Lock()

    def run(self, request: requests.PreparedRequest, read: Reader[T]) -> Iterator[T]:
        is_https = str(request.url).lower().startswith("https://")
        if not (is_https or self._allow_loopback):
            raise requests.exceptions.InvalidSchema
        # The adapter is used without a session, which would read the whole body of a redirect, and take proxies and
        # logins from the environment.
        adapter = _Adapter(is_https, self._allow_loopback, self._connected)
        # There is no socket to hang up while it connects, so that needs a timeout of its own.
        timeout = (self._seconds, None)
        with contextlib.closing(adapter), adapter.send(request, stream=True, timeout=timeout) as response:
            yield from read(response)

    def hang_up(self) -> None:
        with self._lock:
            self._is_over = True
        if self._socket:
            with self._socket, contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _connected(self, new: socket.socket) -> None:
        with self._lock:
            if self._is_over:
                new.close()
                raise TimeoutError
            # TLS takes over the original socket, so only a duplicate can still end the connection.
            self._socket = new.dup()


class _Adapter(IPFilterAdapter):  # type: ignore[misc]
    """An adapter that also refuses reserved and site-local addresses, and passes each new socket to `connected`.

    The library resolves the name once, checks that address and connects to it, but it lets `::a.b.c.d` pass.
    """

    def __init__(self, is_https: bool, allow_loopback: bool, connected: Callable[[socket.socket], None]) -> None:
        super().__init__(is_https, allow_loopback)
        self._connected = connected

    def build_connection_pool_key_attributes(self, *given: Any, **named: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*given, **named)
        address = ipaddress.ip_address(host["host"].strip("[]"))
        if not address.is_loopback and (address.is_reserved or getattr(address, "is_site_local", False)):
            raise InvalidIPAddress
        if host["scheme"] == "https":
            pool["ssl_context"] = _trusting(requests.adapters.DEFAULT_CA_BUNDLE_PATH)  # type: ignore[attr-defined]
        return host, pool

    def cert_verify(self, *_: Any) -> None:
        """Does not load the authorities again, as requests would. The shared TLS context has them, and verifies."""

    def get_connection_with_tls_context(self, *given: Any, **named: Any) -> Any:
        pool, connected = super().get_connection_with_tls_context(*given, **named), self._connected

        class Connection(pool.ConnectionCls):  # type: ignore[misc,name-defined]
            def _new_conn(self) -> socket.socket:
                new: socket.socket = super()._new_conn()
                connected(new)
                return new

        pool.ConnectionCls = Connection
        return pool


@cache
def _trusting(authorities: str) -> ssl.SSLContext:
    """The TLS context that all calls share. Loading the authorities takes several times the CPU of a whole call."""
    context = create_urllib3_context(cert_reqs=ssl.CERT_REQUIRED)
    context.load_verify_locations(authorities)
    return context
