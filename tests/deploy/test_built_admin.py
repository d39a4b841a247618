"""The admin in a fresh process, on the built layer alone."""

import os
import sys
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest

from infra import bundles
from postfach.local import payloads
from postfach.local.resources import Resources
from tests.bench.cold_start import first_invocation
from tests.harness.data.example import URLENCODED, VISITOR_IP
from tests.harness.stack.deployment import Deployment
from tests.harness.users.admin import Person

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The fresh process reads its peak from /proc.")

PAGES = "functions.admin.pages."
UNNEEDED = {"aws_lambda_powertools.event_handler", "boto3", "cryptography", "css_inline", "jwt", "xlsxwriter"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return bundles.build(for_this_machine=True, folder=tmp_path_factory.mktemp("build"))


@pytest.fixture
def admin(resources, ses):
    postfach = Deployment(Resources(os.environ["AWS_ENDPOINT_URL"]), ses)
    postfach.clock.time = datetime.now(UTC)
    postfach.submit()
    postfach.run()
    return Person.invited(postfach, scope="system")


def visit(admin, built, method, path, **fields):
    headers = {"Cookie": f"__Host-session={admin.cookies['__Host-session']}", "Content-Type": URLENCODED}
    request = payloads.http(method, path, headers.items(), urlencode(fields).encode(), VISITOR_IP)
    return first_invocation(admin.postfach, "admin", request, built)


@pytest.mark.parametrize(("path", "pages"), [("/admin/inbox", {"inbox"}), ("/admin", {"start", "clients"})])
def test_a_first_page_imports_no_other_page_and_none_of_their_libraries(admin, built, path, pages):
    modules = set(visit(admin, built, "GET", path)["modules"])
    assert {name.removeprefix(PAGES) for name in modules if name.startswith(PAGES)} == pages
    assert not modules & UNNEEDED


def test_the_built_views_and_texts_need_no_source_and_give_the_same_page(admin, built):
    package = built.functions / "admin" / "functions" / "admin"
    for source in [*package.glob("views/*.html"), *package.glob("texts/*.toml")]:
        source.unlink()
    assert visit(admin, built, "GET", "/admin/inbox")["answer"]["body"] == admin.get("/admin/inbox").text


def test_the_layer_can_invite_a_person(admin, built):
    visit(
        admin,
        built,
        "POST",
        "/admin/people?scope=acme",
        csrf=admin.csrf,
        email="a@example.com",
        role="inbox",
        to="acme",
    )
    assert "a@example.com" in str(admin.postfach.cli("users", "list"))
