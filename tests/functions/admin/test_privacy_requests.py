"""Each client is a controller of its own, and a person gets a page that they can read."""

import base64
import re

import pytest

from tests.harness.data.example import SHOP, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person, field, words


@pytest.fixture
def agency(postfach):
    postfach.submit({"email": VISITOR, "message": "For Acme"})
    postfach.submit({"email": VISITOR, "message": "For the other"}, "other")
    postfach.run()
    return Person.invited(postfach, scope="system")


def stored(postfach):
    return [row["scope"] for row in postfach.cli("submissions", "list", "system")]


def test_all_clients_are_named_and_each_exports_and_erases_alone(postfach, agency):
    page = agency.post("/admin/privacy", email=VISITOR)
    assert re.search(f"{VISITOR} · Acme GmbH .* For Acme .* {VISITOR} · other .* For the other", words(page))
    export, _ = re.findall(r'action="(/admin/privacy/export[^"]*)"', page.text)
    erase, _ = re.findall(r'formaction="(/admin/privacy/erase[^"]*)"', page.text)
    for kind in ("html", "json"):
        download = agency.post(export, email=VISITOR, format=kind).text
        assert "For Acme" in download
        assert "For the other" not in download
    for _ in range(2):
        assert agency.post(erase, email=VISITOR, seen=field(page.text, "seen")).status == 200
    assert [entry["action"] for entry in postfach.cli("audit", "acme")].count("privacy.erase") == 1
    assert stored(postfach) == ["other/www/other"]


@pytest.mark.parametrize("action", ["export", "erase"])
def test_no_request_covers_two_clients(postfach, agency, action):
    assert "one client at a time" in words(agency.post(f"/admin/privacy/{action}?scope=system", email=VISITOR))
    assert len(stored(postfach)) == 2


def test_the_command_writes_no_page_for_two_clients(postfach, agency, tmp_path):
    with pytest.raises(Refused, match="acme, other"):
        postfach.cli("privacy", "export", "system", VISITOR, "--html", tmp_path / "page.html")
    assert list(tmp_path.iterdir()) == []


def test_an_enquiry_that_came_after_the_list_stops_the_erasure_once(postfach, agency):
    seen = field(agency.post("/admin/privacy?scope=acme", email=VISITOR).text, "seen")
    postfach.submit({"email": VISITOR, "message": "One more thing"})
    refusal = agency.post("/admin/privacy/erase?scope=acme", email=VISITOR, seen=seen)
    assert "One more thing" in words(refusal)
    assert len(stored(postfach)) == 3
    agency.post("/admin/privacy/erase?scope=acme", email=VISITOR, seen=field(refusal.text, "seen"))
    assert stored(postfach) == ["other/www/other"]


def test_the_page_has_all_of_a_persons_data_in_their_language_and_as_text(postfach, tmp_path):
    postfach.configure(SHOP, uploads=True, send_confirmation=True)
    fields = [("email", VISITOR), ("message", "<script>alert(1)</script>"), ("_language", "de-AT")]
    enquiry = postfach.submit(multipart(fields, [("cv", "cv.pdf", b"PDF")]), content_type=MULTIPART)
    other = postfach.submit({"email": "grace@example.org", "message": f"Ask {VISITOR}"})
    postfach.cli("submissions", "reply", enquiry, "--message", "Gern am Montag")
    postfach.send("login.code_issued", {"code": "918273"})
    postfach.compose(tags=[{"name": "order", "value": "A-17"}])
    postfach.bounce([mail for mail in postfach.wait() if mail.to == VISITOR][-1])
    postfach.cli("blocks", "add", "acme", "--sender", VISITOR)
    told = postfach.cli("privacy", "export", "acme", VISITOR, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert told["mentions"] == [other]
    wanted = [
        "Ihre Daten bei Acme GmbH",
        "6. März 2041, 10:00 MEZ",
        "<dt>Nachricht</dt><dd>&lt;script&gt;",
        "Konto u-1",
    ]
    wanted += ["Gern am Montag", "Bestätigung an Sie", "A-17", "nicht zustellbar", "als Spam abgelegt"]
    assert [text for text in [*wanted, base64.b64encode(b"PDF").decode()] if text not in page] == []
    assert [text for text in ("<script", "918273", "PRIVATE", "grace", other, "acme/www") if text in page] == []
