"""Keeping a scope's mails in a folder."""

import pytest

from tests.harness.stack.doors import Refused

AWKWARD = 'Zeile "1"\n\\ \t\x7f 😀'


@pytest.fixture
def folder(postfach, set_template, tmp_path):
    set_template("acme", "inherited", "<p>Not ours</p>")
    set_template("acme/www", "offer", "<p>Grüße</p>\n", subject=" An offer", text="Text")
    set_template("acme/www", "signature", "<p>Bye</p>")
    postfach.cli("translations", "set", "acme/www", "de-CH", "field.kontakt[a b]", AWKWARD)
    postfach.cli("templates", "pull", "acme/www", tmp_path / "git" / "mails")
    return tmp_path / "git" / "mails"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_what_is_pulled_pushes_back_unchanged_and_whole_into_another_scope(postfach, folder, tmp_path):
    pulled, before = contents(folder), postfach.items()
    assert sorted(pulled) == ["offer.html", "offer.subject", "offer.txt", "signature.html", "translations/de-CH.toml"]
    for name, content in pulled.items():
        (folder / name).write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    assert postfach.cli("templates", "push", "acme/www", folder)["changed"] == []
    assert postfach.items() == before
    postfach.cli("templates", "push", "other", folder)
    postfach.cli("templates", "pull", "other", tmp_path / "copy")
    assert contents(tmp_path / "copy") == pulled


def test_a_dry_run_shows_the_difference_and_a_push_deletes_nothing(postfach, folder):
    (folder / "signature.html").unlink()
    (folder / "offer.html").write_text('<p>{{ t("promo.text") }}</p>')
    (folder / "translations" / "en.toml").write_text('[promo]\ntext = "New"')
    (folder / "offer.mjml").write_text("<mjml>")
    before, printed = postfach.items(), postfach.printed("templates", "push", "acme/www", folder, "--dry-run")
    assert all(line in printed for line in ("-<p>Grüße</p>\n", '+"promo.text" = "New"\n', "Passed over: offer.mjml"))
    assert postfach.items() == before
    assert postfach.cli("templates", "push", "acme/www", folder)["changed"] == ["offer.html", "translations/en.toml"]
    assert postfach.cli("templates", "show", "acme/www", "signature")["html"] == "<p>Bye</p>"


def test_a_pull_removes_a_part_that_is_gone_and_names_what_the_scope_lacks(postfach, folder, set_template):
    set_template("acme/www", "offer", "<p>New</p>")
    postfach.cli("templates", "reset", "acme/www", "signature")
    assert "would add them: signature.html" in postfach.printed("templates", "pull", "acme/www", folder)
    assert not (folder / "offer.txt").exists()


def test_one_bad_file_is_named_and_nothing_is_saved(postfach, folder):
    (folder / "offer.html").write_text("<p>Changed</p>")
    before = postfach.items()
    for name, content, cause in [
        ("welcome.txt", b"\n{{ nmae }}", "welcome.txt, line 2"),
        ("second.html", b"<p>No subject</p>", "second.subject: It must not be empty"),
        ("Welcome.html", b"<p>x</p>", "letter case"),
        ("my mail.html", b"<p>x</p>", "not a template's name"),
        ("welcome.html", "ü".encode("latin-1"), "welcome.html is not UTF-8"),
        ("translations/de.toml", b"a = ", "translations/de.toml"),
        ("translations/de.toml", b"a = 1", "a must be a text"),
        ("translations/de.toml", b'"a.b" = "1"\na.b = "2"', "given twice"),
        ("translations/de.toml", b'welcome.text = "{nmae}"', "translations/de.toml: welcome.text has no placeholder"),
        ("translations/de_ch.toml", b"", "holds de-CH too"),
        ("translations/german.toml", b"", "not a language"),
    ]:
        (folder / name).write_bytes(content)
        with pytest.raises(Refused, match=cause):
            postfach.cli("templates", "push", "acme/www", folder)
        (folder / name).unlink()
    with pytest.raises(Refused, match=r"holds no NAME.html"):
        postfach.cli("templates", "push", "acme/www", folder.parent)
    assert postfach.items() == before
