"""`postfach.toml`, `init` and `apply`."""

import pytest

from postfach.domain.errors import PostfachError
from postfach.project import config_file
from tests.harness.stack.doors import Refused

FORM = '[tenants.a]\nnotify = ["a@example.com"]\n[tenants.a.sites.s.forms.f]\n'
STAGE = '[stages.prod]\nregion = "eu-central-1"\nsender = "a@example.com"\n'


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "postfach.toml"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[tenants", "not valid TOML"),
        ("[tenant.a]", "Unknown key 'tenant' in the top level. Did you mean 'tenants'"),
        (FORM + "requierd = []", r"Unknown key 'requierd' in \[tenants.a.sites.s.forms.f\]. Did you mean 'required'"),
        (FORM + "[tenants.b.forms.g]", "Unknown key 'forms'"),
        (FORM + 'notify = "a@example.com"', "notify in .* Expected `array`"),
        (FORM + 'notify = ["nobody"]', "'nobody' is not a mail address"),
        (FORM + 'timezone = "Mars/Base"', "not a time zone"),
        (FORM + 'locale = "german"', "not a language"),
        (FORM + 'color = "red; x"', "should look like #"),
        (FORM + 'logo_url = "javascript:x"', "not a web address"),
        (FORM + 'origins = ["*.example.com"]', "Wildcards"),
        (FORM + "retention_days = 0", "retention_days"),
        (FORM + 'active = "yes"', "active in .* Expected `bool`"),
        (FORM + "[tenants.b.sites.s.forms.f]", "'f' is used 2 times"),
        ("[tenants.system]", "not 'system'"),
        ("[[tenants]]", "one table per id"),
        (STAGE, "needs alert_email"),
        (STAGE + 'alert_email = "a@example.com"\napi_domain = "a.example.com"', "need each other"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(file, text, cause):
    file.write_text(text)
    with pytest.raises(PostfachError, match=cause):
        config_file.read(file)


def test_init_writes_a_file_that_applies_and_never_overwrites(postfach, file):
    postfach.cli("init")
    assert {change["scope"]: change["action"] for change in postfach.cli("apply")}["acme/www/acme-contact"] == "create"
    with pytest.raises(Refused, match="exists already"):
        postfach.cli("init")


def test_apply_updates_what_the_file_names_passes_it_down_and_deletes_nothing(postfach, file):
    file.write_bytes(b'\xef\xbb\xbf[tenants.acme]\r\nnotify = ["new@example.com"]\r\n')
    planned = postfach.cli("apply", "--dry-run")
    assert postfach.cli("apply") == planned
    form = next(change for change in planned if change["scope"] == "acme/www/contact")
    assert form["action"] == "update"
    assert form["settings"] == ["name", "notify", "timezone"]
    assert {change["action"] for change in postfach.cli("apply")} == {"unchanged", "not in the file"}
    postfach.submit()
    assert [mail.to for mail in postfach.run()] == ["new@example.com"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[tenants.new.sites.s.forms.f]", "new/s/f has nobody to notify"),
        (FORM.replace("forms.f", "forms.contact"), "belongs to acme/www"),
    ],
)
def test_a_file_that_cannot_be_applied_changes_nothing(postfach, file, text, cause):
    file.write_text(text)
    before = postfach.items()
    with pytest.raises(Refused, match=cause):
        postfach.cli("apply")
    assert postfach.items() == before


def test_origins_are_compared_as_browsers_spell_them(postfach):
    postfach.configure(origins=["HTTPS://Büro.example.com:443/kontakt"])
    assert postfach.post({"a": "b"}, origin="https://xn--bro-hoa.example.com").status == 200


@pytest.mark.parametrize("other", ['sender_domains = ["@Shop.example.com"]', 'sender = "post@shop.example.com"'])
def test_two_tenants_cannot_claim_one_sender_domain(postfach, tmp_path, other):
    file = tmp_path / "postfach.toml"
    file.write_text(
        '[tenants.a.sites]\none.sender_domains = ["shop.example.com"]\ntwo.sender_domains = ["shop.example.com"]'
    )
    postfach.cli("apply", file)
    file.write_text(f"[tenants.b]\n{other}")
    with pytest.raises(Refused, match=r"shop\.example\.com in sender_domains"):
        postfach.cli("apply", file, "--dry-run")
