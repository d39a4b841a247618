"""The inbox as a workbook or as CSV. An answer may be 6 MB at most, so the page's script fetches a CSV in pieces."""

import io
from collections.abc import Iterator
from zoneinfo import ZoneInfo

import msgspec

from functions.admin import filters
from functions.admin.admin_request import AdminRequest
from functions.admin.downloads import download
from postfach.domain.errors import Invalid
from postfach.foundation import clock
from postfach.operations.exports import csv_file, spreadsheet, workbook
from postfach.operations.exports.spreadsheet import Columns, Names
from postfach.operations.inbox import submissions
from postfach.operations.inbox.submissions import Entry
from postfach.runtime import web
from postfach.runtime.web import Response

_MAX_ROWS = 2000
# The field text in one piece. CSV quoting and two rounds of JSON can make it four times as large.
_MAX_BYTES = 1_000_000
_MAX_WORKBOOK_BYTES = 4_000_000


class Progress(msgspec.Struct):
    """How far an export has come. The page's script sends it back with each request.

    The rows are read twice: first to count their field names, and then to write them.
    """

    names: Names = msgspec.field(default_factory=Names)
    counted: bool = False
    before: str = ""


def whole(request: AdminRequest) -> Response:
    entries, more = _piece(request, "")
    if more:
        raise Invalid("export.without_script")
    submissions.log_export(request.actor, filters.scope(request))
    text = "".join(csv_file.lines(spreadsheet.table(entries), _delimiter(request)))
    return download(_file_name(request, "csv"), text.encode())


def as_workbook(request: AdminRequest) -> Response:
    search, out, too_large = filters.search(request), io.BytesIO(), Invalid("export.workbook")

    def matching() -> Iterator[Entry]:
        for entry in filters.entries(request, "", _tab(request)):
            request.require_time(too_large)
            if search.matches(entry.submission):
                yield entry

    workbook.write(spreadsheet.table(matching(), in_words=True), out)
    if out.getbuffer().nbytes > _MAX_WORKBOOK_BYTES:
        raise too_large
    submissions.log_export(request.actor, filters.scope(request))
    return download(_file_name(request, "xlsx"), out.getvalue())


def piece(request: AdminRequest) -> Response:
    try:
        progress = msgspec.json.decode(request.field("progress") or "{}", type=Progress)
    except msgspec.DecodeError:
        raise Invalid("typed.other") from None
    entries, more = _piece(request, progress.before)
    if progress.counted:
        if not progress.before:
            submissions.log_export(request.actor, filters.scope(request))
        rows = map(Columns(progress.names).cells, map(spreadsheet.row, entries))
        text = "".join(csv_file.lines(rows, _delimiter(request), start=""))
        following = Progress(progress.names, True, more) if more else None
    else:
        for entry in entries:
            progress.names.count(entry.submission)
        text = "" if more else "".join(csv_file.lines([Columns(progress.names).header()], _delimiter(request)))
        following = Progress(progress.names, not more, more)
    encoded = following and msgspec.json.encode(following).decode()
    return web.json_response(200, {"text": text, "progress": encoded, "name": _file_name(request, "csv")})


def _piece(request: AdminRequest, before: str) -> tuple[list[Entry], str]:
    """The next piece's submissions, and the id after which the following piece begins, or "" at the end."""
    entries, size, search = [], 0, filters.search(request)
    for read, entry in enumerate(filters.entries(request, before, _tab(request)), 1):
        if search.matches(entry.submission):
            entries.append(entry)
        size += len(ascii(entry.submission.fields))
        if read == _MAX_ROWS or size > _MAX_BYTES:
            return entries, entry.event.id
    return entries, ""


def _delimiter(request: AdminRequest) -> str:
    return request.field("delimiter") or ","


def _tab(request: AdminRequest) -> str:
    """The inbox's tab whose submissions the person has chosen."""
    return request.field("tab") if request.fields("tab") else "all"


def _file_name(request: AdminRequest, ending: str) -> str:
    window, today = filters.window(request), clock.now().astimezone(ZoneInfo(request.timezone)).date()
    is_filtered = any(map(request.query, ("q", "email", "ip_hash")))
    choice = [request.t(f"export.name_{_tab(request)}"), is_filtered and request.t("export.name_filtered")]
    parts = [
        request.t("inbox.file_name"),
        *filters.scope(request).names,
        *choice,
        window.first_day,
        window.last_day or today,
    ]
    return "_".join(map(str, filter(None, parts))) + f".{ending}"
