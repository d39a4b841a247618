"""Files that a browser uploads to the bucket, before their post."""

import base64
import json

import pytest

from postfach.foundation import topology
from postfach.transport.aws import Clients
from postfach.transport.bucket import Bucket
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.users import captcha, uploads

MEGABYTE = 2**20
CV = ("cv[]", "../Lebenslauf Müller.pdf", bytes(range(256)))
EXPIRED = [("UPLOAD_EXPIRED", None)]


@pytest.fixture(autouse=True)
def form(postfach):
    postfach.configure(uploads=True)


def test_uploaded_files_move_to_their_submission_once(postfach):
    postfach.configure(uploads=True, required=["cv"])
    post = uploads.uploaded(postfach, CV, ("cv", "empty.txt", b""))
    submission = postfach.submit(post)
    assert postfach.submit(post) == submission
    assert postfach.files() == {f"{submission}/0": CV[2], f"{submission}/1": b""}
    (mail,) = postfach.run()
    assert mail.files == [("Lebenslauf Müller.pdf", CV[2]), ("empty.txt", b"")]
    assert "_postfach" not in mail.text


def test_a_grant_pays_for_one_copy_also_in_another_instance(postfach):
    granted = uploads.ask(postfach, [CV]).json
    post = {"_postfach_files": uploads.described([CV]), "_postfach_grant": granted["grant"]}
    for text, status in (("first", 200), ("second", 422)):
        uploads.put(granted["uploads"][0], CV[2])
        postfach.redeploy()
        assert postfach.post(post | {"message": text}).status == status
    assert len([key for key in postfach.files() if "unclaimed" not in key]) == 1


def test_the_grant_binds_size_and_content(postfach):
    (upload,) = uploads.ask(postfach, [CV]).json["uploads"]
    assert [uploads.put(upload, content) for content in (CV[2] + b"x", CV[2][1:])] == [400, 400]
    # The emulator does not compare checksums, so this holds only that S3 is told to.
    conditions = json.loads(base64.b64decode(upload["fields"]["policy"]))["conditions"]
    assert {"x-amz-checksum-sha256": uploads.checksum(CV[2])} in conditions
    assert {"key": upload["fields"]["key"]} in conditions


def test_links_are_signed_for_the_buckets_own_region_and_host(monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")
    signed = Bucket(Clients(), "uploads").upload_form("grant", 0, 1, "sum")
    assert signed["url"] == "https://uploads.s3.eu-west-1.amazonaws.com/"
    assert signed["fields"]["x-amz-algorithm"] == "AWS4-HMAC-SHA256"


def test_a_post_is_refused_unless_its_own_grant_is_valid_and_its_files_are_there(postfach):
    postfach.configure({"uploads": True})
    post = uploads.uploaded(postfach, CV)
    identifier, units, signature = post["_postfach_grant"].split(".")
    for forged in ("", "a.b.c", "ü.².x", f"{identifier}.{int(units) + 1}.{signature}", f"{identifier}.{units}.ü"):
        assert postfach.post(post | {"_postfach_grant": forged}).errors == EXPIRED
    assert postfach.post(post | {"_postfach_files": uploads.described([("cv", "a", b"other")])}).errors == EXPIRED
    assert postfach.post(post | {"_postfach_grant": uploads.ask(postfach, [CV]).json["grant"]}).errors == EXPIRED
    postfach.clock.sleep(6 * 3600)
    assert postfach.post(post).errors == EXPIRED
    assert postfach.cli("submissions", "list", "system") == []


def test_the_rules_and_limits_apply_before_the_upload(postfach):
    postfach.configure(uploads=True, upload_megabytes=6, required=["email"])
    email = {"email": "ada@example.org"}
    assert uploads.ask(postfach, [CV]).errors == [("REQUIRED_FIELD_MISSING", "email")]
    assert uploads.ask(postfach, [CV], "other").errors == [("NO_FILE_UPLOADS", "cv")]
    assert uploads.ask(postfach, [CV] * 11, **email).errors == [("TOO_MANY_FILES", None)]
    assert uploads.ask(postfach, [("cv", "a", bytes(6 * MEGABYTE))], **email).status == 200
    assert "up to 6 MB" in uploads.ask(postfach, [("cv", "a", bytes(6 * MEGABYTE)), CV], **email).json["message"]
    postfach.configure(uploads=True, upload_megabytes=1)
    enclosed = postfach.post(multipart([], [("cv", "a", bytes(MEGABYTE + 1))]), content_type=MULTIPART)
    assert "up to 1 MB" in enclosed.json["message"]


def test_files_that_are_badly_described_are_refused(postfach):
    (good,) = json.loads(uploads.described([CV]))
    wrong = [json.dumps([good | change]) for change in ({"size": -1}, {"sha256": "x"}, {"name": "\ud800"}, {"name": 1})]
    for text in ("", "[]", "{", "[" * 50_000, *wrong):
        assert postfach.post({"a": "b", "_postfach_files": text}, "contact/uploads").status == 400, text[:80]
    both = multipart([("_postfach_files", uploads.described([CV]))], [CV])
    assert postfach.post(both, content_type=MULTIPART).status == 400


def test_a_grant_counts_towards_the_allowance_and_its_post_is_then_never_refused(postfach):
    postfach.configure(uploads=True, posts_per_day=30)
    post = uploads.uploaded(postfach, ("cv", "a", bytes(3 * MEGABYTE)))
    assert "without them" in uploads.ask(postfach, [CV]).json["message"]
    assert [postfach.post({"a": number}).status for number in range(4)] == [200, 200, 200, 429]
    assert postfach.post(post | {"more": "x" * 20_000}).status == 429
    assert postfach.post(post).status == 200
    solved = captcha.solved(postfach)
    assert uploads.ask(postfach, [CV], altcha=solved).status == 200
    postfach.redeploy()
    assert uploads.ask(postfach, [CV], altcha=solved).errors == [("CAPTCHA", None)]


def test_grants_that_are_never_used_stop_uploads_and_no_other_post(postfach):
    postfach.configure(uploads=True, posts_per_day=100)
    asked = {
        "a": "b",
        "_postfach_files": json.dumps([json.loads(uploads.described([CV]))[0] | {"size": 24 * MEGABYTE}]),
    }
    statuses = [postfach.post(asked, "contact/uploads", ip=f"198.51.100.{n}").status for n in range(6)]
    assert statuses == [200] * 4 + [429] * 2
    assert postfach.post({"a": "c"}, ip="198.51.100.1").status == 200


def test_a_form_that_is_full_grants_no_upload(postfach):
    postfach.configure(uploads=True, posts_per_day=1)
    postfach.submit()
    assert uploads.ask(postfach, [CV]).status == 429


def test_unclaimed_files_go_with_the_next_cleanup_and_are_in_no_backup(postfach):
    uploads.uploaded(postfach, CV)
    postfach.clock.sleep(6 * 3600 + 1)
    post = uploads.uploaded(postfach, ("cv", "b", b"waiting"))
    assert list(postfach.wiring.bucket.files()) == []
    postfach.schedule(topology.CLEANUP)
    assert list(postfach.files().values()) == [b"waiting"]
    assert postfach.post(post).status == 200
