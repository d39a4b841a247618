"""Access and erasure requests. The address is posted, which keeps it out of the browser's history."""

from functools import partial
from typing import NamedTuple

from functions.admin.admin_request import AdminRequest
from functions.admin.downloads import download
from postfach.domain.address import Address
from postfach.domain.errors import Invalid, Outdated
from postfach.domain.tenancy import edits
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.foundation import clock
from postfach.operations.privacy import personal_data, privacy
from postfach.operations.privacy.personal_data import Left, PersonalData
from postfach.runtime.web import Response

# The largest export that fits into Lambda's response as base64, and the most file bytes that fit into such an export,
# which holds them as base64 too.
_MAX_BYTES = 4_400_000
_MAX_FILE_BYTES = 3_000_000
# The most submissions to search for mentions, well within the gateway's time limit. The command line has no limit.
_MAX_SEARCHED = 5000


def ask(request: AdminRequest) -> Response:
    return request.show("privacy")


class Holding(NamedTuple):
    """What one client holds about the person, and the scope in which it is exported and erased."""

    scope: Scope
    stored: PersonalData
    files_fit: bool
    seen: str


def look_up(request: AdminRequest, left: Left | None = None, **shown: str) -> Response:
    address = Address.parse(request.field("email"))
    stored = personal_data.find(request.actor, request.scope, address)
    by_scope = {tenant if request.scope == SYSTEM else request.scope: stored.of(tenant) for tenant in stored.tenants}
    holdings = [
        Holding(scope, own, _files_fit(request, own, address), _fingerprint(own)) for scope, own in by_scope.items()
    ]
    left = left or personal_data.left(request.actor, request.scope, address, _MAX_SEARCHED)
    return request.show("privacy", address=address, holdings=holdings, left=left, now=clock.now(), **shown)


def export(request: AdminRequest) -> Response:
    address, stored = _of_one_client(request)
    with_files = _files_fit(request, stored, address)
    left = personal_data.left(request.actor, request.scope, address, _MAX_SEARCHED)
    too_much = Invalid("export.personal_data")
    told = privacy.export(
        request.actor, request.bucket, request.scope, address, left, with_files, partial(request.require_time, too_much)
    )
    is_page = request.field("format") == "html"
    content = privacy.as_page(told, stored) if is_page else privacy.as_file(told)
    if len(content) > _MAX_BYTES:
        raise too_much
    name = "personal-data" if with_files else "personal-data-without-files"
    return download(f"{name}.html" if is_page else f"{name}.json", content)


def erase(request: AdminRequest) -> Response:
    address, stored = _of_one_client(request)
    if request.field("seen") not in ("", _fingerprint(stored)):
        if stored.listed:
            raise Outdated("privacy.outdated")
        # It is erased already, as when this page is loaded again.
        return look_up(request, success=request.t("done.erased"))
    # This is read before the erasure, after which nothing leads from the address to the mails it shared with others.
    left = personal_data.left(request.actor, request.scope, address, _MAX_SEARCHED)
    # What is erased is gone, so the next click goes on with the rest, which the page lists.
    privacy.erase(
        request.actor, request.bucket, request.scope, address, partial(request.require_time, Invalid("privacy.partly"))
    )
    return look_up(request, left, success=request.t("done.erased"))


def _of_one_client(request: AdminRequest) -> tuple[Address, PersonalData]:
    address = Address.parse(request.field("email"))
    stored = personal_data.find(request.actor, request.scope, address)
    stored.require_one_tenant()
    return address, stored


def _fingerprint(stored: PersonalData) -> str:
    return edits.fingerprint(sorted(stored.listed))


def _files_fit(request: AdminRequest, stored: PersonalData, address: Address) -> bool:
    return privacy.file_bytes(request.bucket, stored, address) <= _MAX_FILE_BYTES
