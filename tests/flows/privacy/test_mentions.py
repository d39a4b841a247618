"""What an access or erasure request leaves, it names."""

import html
import json

from functions.admin.pages import privacy as privacy_page
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.users.admin import Person


def test_a_mention_is_named_and_neither_exported_nor_erased(postfach):
    def submit(text):
        postfach.clock.sleep(1)
        return postfach.submit({"email": "bea@example.org", "message": f"PRIVATE {text}"})

    mentions = [submit(text) for text in ("Ask ADA@example.org.", f"<{VISITOR}>", f"mailto:{VISITOR}?x", f"…{VISITOR}")]
    for longer in (f"n{VISITOR}", f"j.{VISITOR}", f"{VISITOR}.uk", f"{VISITOR}an"):
        submit(longer)
    postfach.submit({"email": VISITOR, "message": f"I am {VISITOR}"})
    postfach.submit({"email": "bea@example.org", "message": VISITOR}, "other")
    export = postfach.cli("privacy", "export", "acme", VISITOR)
    assert export["mentions"] == mentions[::-1]
    assert "PRIVATE" not in json.dumps(export)
    assert f"submissions show {mentions[0]}" in postfach.printed("privacy", "erase", "acme", VISITOR, "--dry-run")
    assert postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")["mentions"] == mentions[::-1]
    assert len(postfach.cli("submissions", "list", "acme")) == 8


def test_a_mention_is_found_with_its_domain_in_either_spelling(postfach):
    found = {postfach.submit({"message": f"Ask ada@{domain} too"}) for domain in ("MÜLLER.de", "xn--mller-kva.de")}
    assert set(postfach.cli("privacy", "export", "acme", "ada@müller.de")["mentions"]) == found


def test_the_page_lists_what_it_will_erase_and_says_what_stays(postfach):
    own = postfach.submit({"email": OWNER, "message": "My own words"})
    mention = postfach.submit({"email": VISITOR, "message": f"Copy {OWNER}"})
    postfach.bounce(postfach.run()[0])
    admin = Person.invited(postfach, scope="acme/www")
    before = admin.post("/admin/privacy", email=OWNER).text
    assert before.index(own) < before.index("My own words") < before.index("What stays") < before.index(mention)
    after = html.unescape(admin.post("/admin/privacy/erase", email=OWNER).text)
    stays = (mention, "these forms: careers, contact.", "Only a request for the whole client", "is erased")
    assert [text for text in stays if text not in after] == []
    assert own not in after
    assert "has a login" in admin.post("/admin/privacy", email=admin.email).text


def test_the_page_says_how_far_back_it_searched(postfach, monkeypatch):
    monkeypatch.setattr(privacy_page, "_MAX_SEARCHED", 1)
    for _ in range(2):
        postfach.submit()
    assert "Only enquiries since 6 Mar 2041" in Person.invited(postfach).post("/admin/privacy", email=OWNER).text


def test_files_that_a_download_leaves_out_are_named(postfach):
    postfach.configure(uploads=True)
    postfach.submit(multipart([("email", VISITOR)], [("cv", "cv.pdf", bytes(3_500_000))]), content_type=MULTIPART)
    admin = Person.invited(postfach)
    assert "too large for the download" in admin.post("/admin/privacy", email=VISITOR).text
    (submission,) = admin.post("/admin/privacy/export", email=VISITOR).json["submissions"]
    assert submission["files"] == [{"name": "cv.pdf", "size": 3_500_000, "left_out": "too large"}]
