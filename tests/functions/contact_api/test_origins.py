"""A post from a website that the form's `origins` lack."""

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.users import uploads

NEW = "https://neu.example.com"
ENQUIRY = {"email": VISITOR, "message": "Hello"}
CV = ("cv", "cv.pdf", b"PDF")


def kept(postfach):
    return postfach.cli("submissions", "list", "acme")


@pytest.mark.parametrize("captcha", [False, True])
def test_a_post_that_only_its_origin_spoils_is_refused_kept_once_and_can_be_released(postfach, captcha):
    postfach.configure(captcha=captcha)
    for _ in range(2):
        assert postfach.post(ENQUIRY, origin=NEW).errors == [("BLOCKED", None)]
    (submission,) = kept(postfach)
    assert submission["spam_reason"] == "origin"
    assert postfach.run() == []
    postfach.cli("submissions", "release", submission["id"])
    assert [mail.to for mail in postfach.wait()] == [OWNER]


@pytest.mark.parametrize("by_script", [False, True])
def test_its_text_is_kept_and_its_files_are_not(postfach, by_script):
    postfach.configure(uploads=True, required=["cv"])
    if by_script:
        answer = postfach.post(ENQUIRY | {"_postfach_files": uploads.described([CV])}, "contact/uploads", origin=NEW)
    else:
        answer = postfach.post(multipart(ENQUIRY.items(), [CV]), origin=NEW, content_type=MULTIPART)
    assert answer.status == 403
    (submission,) = kept(postfach)
    assert dict(submission["fields"]) == ENQUIRY
    assert submission["files"] == []
    assert postfach.files() == {}


@pytest.mark.parametrize(
    ("settings", "fields"),
    [({"required": ["consent"]}, {}), ({"active": False}, {}), ({}, {"_gotcha": "x"}), ({}, {"email": "nobody"})],
)
def test_a_post_with_another_fault_is_not_kept(postfach, settings, fields):
    postfach.configure(**settings)
    assert postfach.post(ENQUIRY | fields, origin=NEW).errors == [("BLOCKED", None)]
    assert kept(postfach) == []


def test_such_posts_are_kept_within_the_usual_allowances(postfach):
    postfach.configure(posts_per_10_minutes=2)
    assert [postfach.post({"n": number}, origin=NEW).status for number in range(3)] == [403] * 3
    assert len(kept(postfach)) == 2
