"""Access and erasure requests. The address is posted, which keeps it out of the browser's history."""

from functions.admin.downloads import download
from functions.admin.visit import Routes, Visit
from postfach import wiring
from postfach.domain.actor import Role
from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.operations import personal_data, privacy
from postfach.runtime.web import Answer

routes = Routes()

# What fits into Lambda's answer as base64, and the files that fit into that as base64 again.
_MAX_BYTES = 4_400_000
_MAX_FILE_BYTES = 3_000_000
# As many as can be read well within the gateway's time limit. The command line has none.
_MAX_SEARCHED = 5000


@routes.get("/privacy")
def ask(visit: Visit) -> Answer:
    visit.actor.require(Role.ADMIN)
    return visit.page("privacy")


@routes.post("/privacy")
def look_up(visit: Visit, **shown: str) -> Answer:
    visit.actor.require(Role.ADMIN)
    try:
        address = Address.parse(visit.field("email"))
    except Invalid:
        return visit.page("privacy", 422, error=visit.t("error.address"))
    held = personal_data.held(visit.actor, visit.scope, address)
    left = personal_data.left(visit.actor, visit.scope, address, _MAX_SEARCHED)
    return visit.page(
        "privacy", 200, address=address, held=held, left=left, files_fit=_files_fit(held), now=wiring.now(), **shown
    )


@routes.post("/privacy/export")
def export(visit: Visit) -> Answer:
    address = Address.parse(visit.field("email"))
    with_files = _files_fit(personal_data.held(visit.actor, visit.scope, address))
    left = personal_data.left(visit.actor, visit.scope, address, _MAX_SEARCHED)
    content = privacy.as_file(privacy.export(visit.actor, visit.scope, address, left, with_files))
    if len(content) > _MAX_BYTES:
        raise Invalid(visit.t("error.too_much"))
    return download("personal-data.json" if with_files else "personal-data-without-files.json", content)


@routes.post("/privacy/erase")
def erase(visit: Visit) -> Answer:
    privacy.erase(visit.actor, visit.scope, Address.parse(visit.field("email")))
    return look_up(visit, success=visit.t("done.erased"))


def _files_fit(held: personal_data.Held) -> bool:
    return sum(file.size for entry in held.submissions for file in entry.submission.files) <= _MAX_FILE_BYTES
