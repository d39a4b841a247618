"""`tenants export`."""

import json
import re
import tomllib
import zipfile

import pytest

from postfach.domain.tenancy.actor import OPERATOR
from postfach.operations.inbox import replies
from tests.harness.data.example import SHOP, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.stack.doors import Refused


@pytest.fixture
def export(postfach, tmp_path):
    def run():
        postfach.cli("tenants", "export", "acme", tmp_path / "acme.zip")
        with zipfile.ZipFile(tmp_path / "acme.zip") as archive:
            archive.extractall(tmp_path / "out")
            return {name: archive.read(name) for name in archive.namelist()}

    return run


def test_a_submission_has_its_state_replies_and_files(postfach, export, tmp_path):
    postfach.configure(uploads=True)
    body = multipart([("email", VISITOR)], [("cv", "cv.pdf", b"one"), ("cv", "cv.pdf", b"two")])
    submission = postfach.submit(body, content_type=MULTIPART)
    (tmp_path / "Angebot.pdf").write_bytes(b"three")
    postfach.cli("submissions", "reply", submission, "--message", "Grüße", "--attach", tmp_path / "Angebot.pdf")
    found = export()
    (row,) = json.loads(found["submissions.json"])
    (reply,) = row["replies"]
    assert row["inbox_state"] == "done"
    assert reply["message"] == "Grüße"
    assert [found[file["path"]] for file in row["files"] + reply["files"]] == [b"one", b"two", b"three"]
    assert zipfile.is_zipfile(tmp_path / "out" / "submissions.xlsx")


@pytest.mark.parametrize("name", ["../../a.pdf", "..", "C:\\a.pdf", "/etc/a", "a\0.pdf", "ä" * 199, "nul. "])
def test_no_name_leaves_its_folder(postfach, export, name):
    submission = postfach.submit()
    draft = replies.Draft("Hello", uploads=[replies.Upload(name, b"x")])
    replies.send(OPERATOR, postfach.wiring.bucket, submission, draft)
    (path,) = [path for path in export() if path.startswith("files/")]
    assert re.fullmatch(rf"files/{submission}/reply-1/1-[^/\\:\0]*[^/. ]", path)


def test_its_settings_and_templates_can_be_applied_and_pushed_elsewhere(
    postfach, export, set_template, empty, tmp_path
):
    set_template("acme/www", "welcome", "<p>Ours</p>")
    postfach.cli("translations", "set", "acme", "de", "welcome.title", "Servus")
    assert list(tomllib.loads(export()["settings.toml"].decode())["tenants"]) == ["acme"]
    elsewhere = empty()
    elsewhere.cli("apply", tmp_path / "out" / "settings.toml")
    pushed = [
        elsewhere.cli("templates", "push", scope, tmp_path / "out" / "templates" / scope.replace("/", "."))["changed"]
        for scope in ("acme", "acme/www")
    ]
    assert pushed == [["translations/de.toml"], ["welcome.html", "welcome.subject"]]


def test_it_holds_no_secret_and_nothing_of_another_tenants_or_the_agencys(postfach, export, set_template, hook):
    postfach.configure(SHOP)
    receiver = hook("acme")
    set_template("system", "welcome", "<p>FOREIGN</p>")
    postfach.cli("blocks", "add", "system", "--word", "foreign")
    postfach.submit({"message": "FOREIGN"}, "other")
    postfach.send("login.code_issued", {"code": "482913"})
    postfach.compose(scheduled_at="in 1 day")
    postfach.prepare()
    everything = b"".join(export().values()).decode(errors="ignore").lower()
    secrets = ["foreign", "482913", "private", "secret-path", receiver.secret.lower(), postfach.key.rpartition("_")[2]]
    assert [secret for secret in secrets if secret in everything] == []


def test_an_export_that_fails_leaves_no_file(postfach, tmp_path):
    with pytest.raises(Refused, match="not a tenant"):
        postfach.cli("tenants", "export", "system", tmp_path / "all.zip")
    assert list(tmp_path.iterdir()) == []
