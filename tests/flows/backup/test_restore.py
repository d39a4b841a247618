"""A restore undoes nothing that was decided after the backup."""

import io
import sys

import pytest

from tests.harness.data.example import SHOP, VISITOR
from tests.harness.stack.doors import Refused

NEW = "new@example.com"


def status(postfach, key):
    return postfach.api("POST", "events", {"type": "password.changed", "account": 1, "email": VISITOR}, key).status


def test_the_stacks_settings_stay_also_for_a_form_that_only_the_backup_has(postfach, back_up, empty, tmp_path):
    file = tmp_path / "postfach.toml"
    file.write_text("[tenants.acme]\nnotify = ['old@example.com']\n[tenants.acme.sites.www.forms.jobs]")
    postfach.cli("apply", file)
    arguments, restored = back_up(), empty()
    file.write_text(f"[tenants.acme]\nnotify = ['{NEW}']")
    restored.cli("apply", file)
    restored.cli("restore", *arguments)
    for form in ("contact", "jobs"):
        restored.submit(form=form)
    assert [mail.to for mail in restored.run()] == [NEW, NEW]


def test_keys_come_back_only_when_asked_for_and_a_later_run_adds_nothing_else(postfach, back_up, empty):
    key, submission = postfach.key, postfach.submit()
    arguments, restored = back_up(), empty()
    assert restored.cli("restore", *arguments)["keys_left_out"] == [key.split("_")[1]]
    assert status(restored, key) == 401
    restored.cli("submissions", "delete", submission)
    restored.cli("restore", *arguments, "--with-keys")
    assert status(restored, key) == 202
    assert restored.cli("submissions", "list", "acme") == []
    restored.cli("api-keys", "revoke", key.split("_")[1])
    restored.cli("restore", *arguments, "--with-keys")
    assert status(restored, key) == 401


@pytest.mark.parametrize(("answer", "expected"), [("y\n", 202), ("\n", 401)])
def test_at_a_terminal_it_lists_the_keys_and_asks(postfach, back_up, empty, monkeypatch, capsys, answer, expected):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    key = postfach.key
    arguments, restored = back_up(), empty()
    monkeypatch.setattr(sys, "stdin", Terminal(answer))
    restored.printed("restore", *arguments)
    assert f"{key.split('_')[1]}  acme/www" in capsys.readouterr().err
    assert status(restored, key) == expected


def test_newer_roles_and_wording_stay_beside_the_backups(postfach, back_up, empty):
    def set_up(deployment, role, texts):
        deployment.cli("users", "invite", NEW, "--scope", "acme", "--role", role)
        for key, text in texts.items():
            deployment.cli("translations", "set", "acme", "en", key, text)

    set_up(postfach, "admin", {"a": "old", "b": "old"})
    arguments, restored = back_up(), empty()
    restored.configure()
    set_up(restored, "inbox", {"b": "new"})
    restored.cli("restore", *arguments)
    texts = {one["key"]: one["text"] for one in restored.cli("translations", "list", "acme", "en")}
    assert [user["role"] for user in restored.cli("users", "list")] == ["inbox"]
    assert texts["a"] == "old"
    assert texts["b"] == "new"


def test_webhooks_come_back_only_when_asked_for_and_their_waiting_calls_are_stopped(postfach, hook, back_up, empty):
    receiver = hook("acme")
    receiver.answers = [500, 500]
    postfach.submit()
    postfach.run()
    backup, fresh = back_up(), empty()
    restored = fresh.cli("restore", *backup)
    assert restored["keys_left_out"] == [receiver.id]
    assert restored["stopped_mails"] == []
    assert fresh.cli("webhooks", "list") == []
    fresh.cli("restore", *backup, "--with-keys")
    fresh.wait(600)
    (call,) = fresh.cli("webhooks", "log", receiver.id)
    assert call["reason"] == "restored"
    assert len(receiver.calls) == 2
    fresh.cli("webhooks", "retry", call["id"])
    fresh.wait()
    assert receiver.calls[2].body == receiver.calls[0].body


def test_a_backup_cannot_give_a_second_tenant_a_sender_domain(postfach, back_up, empty, tmp_path):
    postfach.configure(SHOP)
    arguments, restored, file = back_up(), empty(), tmp_path / "postfach.toml"
    file.write_text("[tenants.heir]\nsender_domains = ['shop.example.com']")
    restored.cli("apply", file)
    before = restored.items()
    with pytest.raises(Refused, match=r"heir has shop.example.com in sender_domains, and acme .* Nothing was written"):
        restored.cli("restore", *arguments)
    assert restored.items() == before
    file.write_text(f"[tenants.acme]\nnotify = ['{NEW}']")
    restored.cli("apply", file)
    restored.cli("restore", *arguments)
    assert restored.post({"message": "Hello"}).status == 200


def test_a_restore_gives_nobody_a_role_and_says_how_to_invite_them(postfach, back_up, empty):
    postfach.cli("users", "invite", "former@example.com", "--scope", "system", "--role", "admin")
    arguments, restored = back_up(), empty()
    said = restored.printed("restore", *arguments)
    assert "users invite former@example.com --scope system --role admin --add" in said
    assert restored.cli("users", "list") == []
    users = restored.cli("restore", *arguments)["users"]
    assert users == [{"email": "former@example.com", "scope": "system", "role": "admin"}]
