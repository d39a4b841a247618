"""The inbox as CSV. An answer may be 6 MB at most, so the page's script fetches a large export piece by piece."""

import json

from functions.admin import filters
from functions.admin.admin_request import AdminRequest
from functions.admin.downloads import download
from functions.admin.routes import Routes
from postfach.domain.errors import Invalid
from postfach.operations.spreadsheet import BOM, Sheet, quoted
from postfach.runtime import web
from postfach.runtime.web import Response

routes = Routes()

_MAX_ROWS = 2000
# Quoting and two rounds of JSON can make four bytes of one.
_MAX_BYTES = 1_000_000


@routes.post("/export")
def whole(request: AdminRequest) -> Response:
    sheet = Sheet(request.actor, request.field("delimiter") or ",")
    rows, more = _piece(request, sheet)
    if more:
        raise Invalid(request.t("error.export"))
    return download("submissions.csv", (BOM + "".join(map(sheet.line, [sheet.header(), *rows]))).encode())


@routes.post("/export/piece")
def piece(request: AdminRequest) -> Response:
    sheet = Sheet(request.actor)
    rows, more = _piece(request, sheet)
    header, *cells = ([*map(quoted, row)] for row in [sheet.header(), *rows])
    return web.json_response(200, {"header": header, "rows": cells, "before": more})


def _piece(request: AdminRequest, sheet: Sheet) -> tuple[list[list[str]], str | None]:
    rows: list[list[str]] = []
    size = 0
    search = filters.search(request)
    for entry in (one for one in filters.entries(request, request.field("before")) if search.matches(one.submission)):
        rows.append(sheet.cells(entry))
        size += len(json.dumps([rows[-1], [name for name, _ in entry.submission.fields]]))
        if len(rows) == _MAX_ROWS or size > _MAX_BYTES:
            return rows, entry.event.id
    return rows, None
