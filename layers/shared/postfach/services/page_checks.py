"""Looks for forms on their pages, and records what it finds."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent import futures
from functools import lru_cache, partial
from http import HTTPStatus
from urllib.parse import urlsplit

from postfach.domain.forms import page_watch
from postfach.domain.forms.page_watch import PageCheck, PageResult
from postfach.domain.forms.symptoms import Symptoms
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.store.forms import symptoms
from postfach.transport import page_client
from postfach.transport.page_client import Page

# How many hosts are asked at once. Each gets one request at a time, so a slow one occupies a single thread.
_HOSTS_AT_ONCE = 16


def run(
    forms: Iterable[ScopeConfig], allow_loopback: bool, is_nightly: bool, has_time: Callable[[], bool] = lambda: True
) -> dict[Scope, PageCheck]:
    """Checks those of the forms that have a `page_url`, for as long as there is time."""
    by_host = defaultdict[str | None, list[tuple[str, ScopeConfig]]](list)
    for form in forms:
        if url := form.settings.page_url:
            by_host[urlsplit(url).hostname].append((url, form))
    checks: dict[Scope, PageCheck] = {}
    with futures.ThreadPoolExecutor(_HOSTS_AT_ONCE) as threads:
        hosts = [threads.submit(_check_host, pages, allow_loopback, has_time) for pages in by_host.values()]
        for host in futures.as_completed(hosts):
            for scope, check in host.result().items():
                symptoms.change(scope, partial(Symptoms.after_check, check=check, is_nightly=is_nightly))
                checks[scope] = check
    return checks


def _check_host(
    pages: list[tuple[str, ScopeConfig]], allow_loopback: bool, has_time: Callable[[], bool]
) -> dict[Scope, PageCheck]:
    # Forms that share a page follow each other, and share its request.
    fetch = lru_cache(1)(page_client.fetch)
    return {
        form.scope: _judged(url, form.scope.form, fetch(url, form.settings.origins, allow_loopback))
        for url, form in sorted(pages, key=lambda pair: pair[0])
        if has_time()
    }


def _judged(url: str, form: str, page: Page | None) -> PageCheck:
    if not page:
        return PageCheck(url, PageResult.UNKNOWN, clock.now())
    if page.location:
        return PageCheck(url, PageResult.ELSEWHERE, clock.now(), page.location[:200])
    if page_watch.holds_form(page.html, form):
        result = PageResult.FOUND
    elif page.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        result = PageResult.GONE
    else:
        result = PageResult.MISSING if page.is_whole else PageResult.UNKNOWN
    return PageCheck(url, result, clock.now(), f"HTTP {page.status}")
