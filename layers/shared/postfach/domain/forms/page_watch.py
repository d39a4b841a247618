"""Whether a form is still on the page that `page_url` names."""

import re
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec.structs import replace

from postfach.domain.values import Value

# On how many nights in a row a form must be missed, so that an evening's maintenance alerts nobody.
_NIGHTS = 2
# Two nightly checks are at least this far apart, however often the cleanup runs in one night.
_BETWEEN_NIGHTS = timedelta(hours=12)
_COMMENT = re.compile(rb"(?s)<!--.*?(?:-->|\Z)")


class PageResult(StrEnum):
    FOUND = "found"
    GONE = "gone"
    # The page redirects to a website outside `origins`.
    ELSEWHERE = "elsewhere"
    # The page is there, and the form is not.
    MISSING = "missing"
    # The answer proves nothing, as a firewall's or an overloaded server's does not.
    UNKNOWN = "unknown"


class PageCheck(Value):
    url: str
    result: PageResult
    at: datetime
    # The HTTP status, or the website that the page leads to. It is empty if there was no answer.
    detail: str = ""


class PageWatch(Value):
    latest: PageCheck
    # Some pages build their form in JavaScript, so only a form that has been found is watched.
    is_watched: bool = False
    # The nightly checks that have missed the form since it was last found.
    misses: int = 0
    last_night: datetime | None = None

    @property
    def is_lost(self) -> bool:
        return self.is_watched and self.misses >= _NIGHTS

    def is_due(self, now: datetime) -> bool:
        return not self.last_night or now >= self.last_night + _BETWEEN_NIGHTS


def after(known: PageWatch | None, check: PageCheck, is_nightly: bool) -> PageWatch:
    watch = replace(known, latest=check) if known and known.latest.url == check.url else PageWatch(check)
    if check.result is PageResult.FOUND:
        watch = replace(watch, is_watched=True, misses=0)
    elif is_nightly and watch.is_due(check.at) and check.result is not PageResult.UNKNOWN:
        watch = replace(watch, misses=watch.misses + 1)
    return replace(watch, last_night=check.at) if is_nightly else watch


def holds_form(html: bytes, form: str) -> bool:
    """Whether a page names the form's address outside its comments, also as JSON escapes it."""
    return bool(re.search(rb"/f\\?/%b(?![\w-])" % form.encode(), _COMMENT.sub(b"", html)))
