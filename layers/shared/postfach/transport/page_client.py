"""Fetches a page of a client's website, through the redirects that stay on it."""

import time
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urljoin

import requests

from postfach.domain.errors import Invalid
from postfach.domain.origin import origin_of
from postfach.transport import public_web

# The limits for a page with all its redirects.
MAX_SECONDS: float = 10
MAX_BYTES, _MAX_REQUESTS = 3 * 2**20, 6
_HEADERS = {"User-Agent": "Postfach (checks that its form is on this page)", "Accept": "text/html"}


class Page(NamedTuple):
    status: int
    html: bytes = b""
    # Whether `html` is all of the page.
    is_whole: bool = False
    # Where a redirect leads.
    location: str = ""


def fetch(url: str, origins: tuple[str, ...], allow_loopback: bool) -> Page | None:
    """Fetches a page, following redirects. Returns None without a usable answer.

    If `origins` is not empty, a redirect to any other origin is returned and not followed.
    """
    ends_at = time.monotonic() + MAX_SECONDS
    try:
        for _ in range(_MAX_REQUESTS):
            request = requests.Request("GET", url, _HEADERS)
            page = public_web.send(request, _read, ends_at - time.monotonic(), allow_loopback)
            url = urljoin(url, page.location)
            if not page.location or (origins and origin_of(url) not in origins):
                return page._replace(location=page.location and origin_of(url))
    except (public_web.NoAnswer, Invalid, ValueError):
        return None
    return None


def _read(response: requests.Response) -> Iterator[Page]:
    yield Page(response.status_code, location=response.headers["Location"] if response.is_redirect else "")
    if response.status_code == requests.codes.ok:
        html = bytearray()
        # `read` would take in the whole body after a chunk that claims a negative size.
        while len(html) <= MAX_BYTES and (piece := response.raw.read1(2**16, decode_content=True)):
            html += piece
        yield Page(response.status_code, bytes(html), is_whole=len(html) <= MAX_BYTES)
