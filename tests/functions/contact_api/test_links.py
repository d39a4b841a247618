"""A file that is too large to attach is linked."""

import re

import pytest

from tests.harness.data.example import URL
from tests.harness.users import uploads

LARGE = bytes(range(256)) * 4096 * 3


@pytest.fixture
def submission(postfach):
    postfach.configure(uploads=True, retention_days=1)
    files = [("first.pdf", LARGE), ("Plan <ü>.html", LARGE + b"!"), ("big.exe", LARGE), ("small.txt", b"fits")]
    return postfach.submit(uploads.uploaded(postfach, *(("files", *file) for file in files)))


def link_in(mail):
    (link,) = re.findall(rf"{URL}(/f/contact/files/\S+)", mail.text)
    assert f'<a href="{URL}{link}"' in mail.html
    return link


def test_what_fits_is_attached_and_the_rest_downloads_without_a_login(postfach, submission):
    (mail,) = postfach.run()
    assert mail.files == [("first.pdf", LARGE), ("small.txt", b"fits")]
    assert "big.exe (3,146 kB, cannot be sent by email)" in mail.text
    file = postfach.request("GET", link_in(mail)).download()
    assert file.body == LARGE + b"!"
    assert file.headers["Content-Type"] == "application/octet-stream"
    assert file.headers["Content-Disposition"] == "attachment; filename*=UTF-8''Plan%20%3C%C3%BC%3E.html"
    for guess in (
        link_in(mail).replace("-1-", "-0-"),
        link_in(mail)[:-1],
        f"/f/contact/files/{submission}-1",
        "/f/contact/files/ü",
    ):
        assert postfach.request("GET", guess).status == 404


@pytest.mark.parametrize("deleted", [True, False], ids=["deleted", "expired"])
def test_the_link_dies_with_the_submission(postfach, submission, deleted):
    link = link_in(postfach.run()[0])
    postfach.cli("submissions", "delete", submission) if deleted else postfach.clock.sleep(24 * 3600)
    answer = postfach.request("GET", link, accept_language="de")
    assert answer.status == 404
    assert "nicht mehr gespeichert" in answer.text


def test_a_template_that_only_names_files_still_gives_the_link(postfach, submission, set_template):
    set_template("acme", "contact_notification", "{% for file in files %}<p>{{ file.name }}</p>{% endfor %}")
    assert postfach.request("GET", link_in(postfach.run()[0])).status == 303
