"""Access and erasure requests. The address is posted, which keeps it out of the browser's history."""

from functions.admin.admin_request import AdminRequest
from functions.admin.downloads import download
from postfach import clock
from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.operations.privacy import personal_data, privacy
from postfach.operations.privacy.personal_data import Left
from postfach.runtime.web import Response

# The largest export that fits into Lambda's response as base64, and the most file bytes that fit into such an export,
# which holds them as base64 too.
_MAX_BYTES = 4_400_000
_MAX_FILE_BYTES = 3_000_000
# The most submissions to search for mentions, well within the gateway's time limit. The command line has no limit.
_MAX_SEARCHED = 5000


def ask(request: AdminRequest) -> Response:
    return request.show("privacy")


def look_up(request: AdminRequest, left: Left | None = None, **shown: str) -> Response:
    address = Address.parse(request.field("email"))
    stored = personal_data.find(request.actor, request.scope, address)
    left = left or personal_data.left(request.actor, request.scope, address, _MAX_SEARCHED)
    return request.show(
        "privacy",
        address=address,
        stored=stored,
        left=left,
        files_fit=_files_fit(request, stored, address),
        now=clock.now(),
        **shown,
    )


def export(request: AdminRequest) -> Response:
    address = Address.parse(request.field("email"))
    with_files = _files_fit(request, personal_data.find(request.actor, request.scope, address), address)
    left = personal_data.left(request.actor, request.scope, address, _MAX_SEARCHED)
    content = privacy.as_file(privacy.export(request.actor, request.bucket, request.scope, address, left, with_files))
    if len(content) > _MAX_BYTES:
        raise Invalid("export.personal_data")
    return download("personal-data.json" if with_files else "personal-data-without-files.json", content)


def erase(request: AdminRequest) -> Response:
    address = Address.parse(request.field("email"))
    # This is read before the erasure, after which nothing leads from the address to the mails it shared with others.
    left = personal_data.left(request.actor, request.scope, address, _MAX_SEARCHED)
    privacy.erase(request.actor, request.bucket, request.scope, address)
    return look_up(request, left, success=request.t("done.erased"))


def _files_fit(request: AdminRequest, stored: personal_data.PersonalData, address: Address) -> bool:
    return privacy.file_bytes(request.bucket, stored, address) <= _MAX_FILE_BYTES
