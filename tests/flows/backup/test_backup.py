"""A backup restores whole, and sends nothing."""

from pathlib import Path

import pyrage
import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, Crash, answering, calling

FIXTURES = Path(__file__).parents[2] / "fixtures"


def contents(postfach):
    """Tenants, sites and forms are saved anew, under another revision, and the restore itself is logged."""
    items = [
        item | {"revision": None} if item["pk"]["S"] in ("profiles", "directories") else item
        for item in postfach.items()
        if "backup.restore" not in str(item)
    ]
    return items, postfach.files()


def fill(postfach, set_template):
    postfach.configure(uploads=True, category_field="topic")
    fields = [("email", VISITOR), ("message", "Grüße 😀 " * 200), ("topic", "bug")]
    postfach.submit(multipart(fields, [("cv", "Müller.pdf", bytes(range(256)))]), content_type=MULTIPART)
    postfach.submit({"message": "Buy now", "_gotcha": "x"})
    postfach.cli("translations", "set", "acme", "en", "own", "Ours")
    set_template("acme", "password_changed", "<p>{{ t('own') }}</p>")
    postfach.send("password.changed", locale="en")
    postfach.send("password.changed", account="u-2", email="gone@example.org")
    postfach.bounce(next(mail for mail in postfach.run() if mail.to == "gone@example.org"))
    # As TTL would. No backup holds them.
    for item in postfach.items():
        if item["pk"]["S"].startswith("counter#"):
            postfach.resources.dynamodb.delete_item(
                TableName=postfach.name, Key={key: item[key] for key in ("pk", "sk")}
            )


def test_a_backup_restores_to_identical_contents(postfach, set_template, back_up, empty):
    fill(postfach, set_template)
    arguments = back_up()
    assert VISITOR.encode() not in arguments[0].read_bytes()
    restored = empty()
    restored.cli("restore", *arguments, "--with-keys")
    assert contents(restored) == contents(postfach)
    assert restored.wait(3600) == []


def test_what_was_under_way_waits_for_a_person_and_no_code_is_in_the_backup(postfach, back_up, empty):
    postfach.submit()
    postfach.send("login.code_issued", {"code": "QX7-4ZK"})
    postfach.prepare()
    unhandled = postfach.submit(form="other")
    postfach.send("login.code_issued", {"code": "QX7-4ZK"})
    arguments, restored = back_up(), empty()
    stopped = restored.cli("restore", *arguments)
    assert len(stopped["stopped_mails"]) == 2
    assert len(stopped["stopped_events"]) == 2
    assert restored.wait(3600) == restored.alerts == []
    assert "QX7-4ZK" not in restored.dump()
    restored.cli("mails", "retry", "--all-failed", "system")
    restored.cli("submissions", "release", unhandled)
    assert sorted(mail.to for mail in restored.wait()) == ["desk@example.net", OWNER]


def scan_that_misses(postfach, missed):
    """As when those items are written just after the scan has passed their place."""
    items = [item for item in postfach.items() if not missed(item["pk"]["S"], item["sk"]["S"])]
    page = {"Items": items, "Count": len(items), "ScannedCount": len(items)}
    postfach.fail(calling("Scan"), lambda: answering(200, page))


def test_a_mail_that_is_rendered_during_the_scan_can_be_sent_after_the_restore(postfach, set_template, back_up, empty):
    set_template("acme", "invoice", "<p>{{ amount }}</p>")
    postfach.send("mail.requested", {"amount": "12 EUR"}, template="invoice")
    postfach.prepare()
    scan_that_misses(postfach, lambda pk, sk: sk.startswith("body#"))
    arguments, restored = back_up(), empty()
    restored.cli("mails", "retry", *restored.cli("restore", *arguments)["stopped_mails"])
    assert [mail.text[:6] for mail in restored.wait()] == ["12 EUR"]


def test_a_mail_that_lacks_its_body_is_rendered_again(postfach):
    postfach.submit()
    postfach.prepare()
    (body,) = [item for item in postfach.items() if item["sk"]["S"].startswith("body#")]
    postfach.resources.dynamodb.delete_item(TableName=postfach.name, Key={key: body[key] for key in ("pk", "sk")})
    postfach.run()
    assert [mail.to for mail in postfach.wait()] == [OWNER]


@pytest.mark.parametrize("missed", [("address#",), ("event#", "accounts#")])
def test_a_person_who_came_during_the_scan_can_be_erased_after_the_restore(postfach, back_up, empty, missed):
    postfach.configure(uploads=True)
    postfach.submit(multipart([("email", VISITOR)], [("cv", "cv.pdf", b"1")]), content_type=MULTIPART)
    postfach.send("password.changed")
    postfach.run()
    scan_that_misses(postfach, lambda pk, sk: pk.startswith(missed))
    arguments, restored = back_up(), empty()
    restored.cli("restore", *arguments)
    restored.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert VISITOR not in restored.dump()
    assert restored.files() == {}


def test_an_event_that_is_handled_during_the_scan_is_not_stopped_beside_its_own_mails(postfach, back_up, empty):
    postfach.submit()
    (unhandled,) = [item for item in postfach.items() if item["sk"]["S"] == "event"]
    postfach.run()
    items = [unhandled if item["sk"]["S"] == "event" else item for item in postfach.items()]
    postfach.fail(calling("Scan"), lambda: answering(200, {"Items": items, "Count": len(items), "ScannedCount": 1}))
    arguments, restored = back_up(), empty()
    assert restored.cli("restore", *arguments)["stopped_events"] == []


def test_a_wrong_key_or_a_damaged_file_is_refused_before_anything_is_written(
    postfach, set_template, back_up, empty, tmp_path
):
    fill(postfach, set_template)
    file, option, key = back_up()
    restored = empty()
    before, whole = restored.items(), file.read_bytes()
    restored.cli("backup-key", tmp_path / "other")
    with pytest.raises(Refused, match="another key"):
        restored.cli("restore", file, option, tmp_path / "other")
    identity = pyrage.x25519.Identity.from_str(key.read_text().split()[-1])
    cut_inside = pyrage.encrypt(pyrage.decrypt(whole, [identity])[:-30], [identity.to_public()])
    for damaged in (
        whole[:-1],
        whole[:300],
        b"",
        whole[:-40] + bytes(40),
        cut_inside,
        pyrage.encrypt(b"", [identity.to_public()]),
    ):
        file.write_bytes(damaged)
        with pytest.raises(Refused, match="Nothing was written"):
            restored.cli("restore", file, option, key)
    assert restored.items() == before
    assert restored.files() == {}


def test_a_stack_in_use_is_not_restored_into_but_a_restore_that_was_cut_off_can_be_repeated(
    postfach, set_template, back_up, empty
):
    fill(postfach, set_template)
    arguments = back_up()
    with pytest.raises(Refused, match="only into an empty one"):
        postfach.cli("restore", *arguments)
    restored = empty()
    restored.fail(calling("PutObject"), Crash())
    with pytest.raises(Crash):
        restored.cli("restore", *arguments)
    restored.cli("restore", *arguments, "--with-keys")
    assert contents(restored) == contents(postfach)


def test_a_backup_that_fails_leaves_the_last_one_alone(postfach, back_up):
    file = back_up()[0]
    last = file.read_bytes()
    postfach.fail(calling("ListObjectsV2"), UNREACHABLE)
    with pytest.raises(Refused, match="Could not connect"):
        back_up()
    assert file.read_bytes() == last


def test_a_backup_of_format_1_opens_whole(postfach):
    """Its items are the table's format 1, so this holds for stored data too. The file never changes."""
    postfach.cli("restore", FIXTURES / "format-1.age", "--identity", FIXTURES / "format-1.key", "--with-keys")
    (submission,) = postfach.cli("privacy", "export", "acme", VISITOR)["submissions"]
    assert submission["fields"][1] == ["message", "Grüße 😀 " * 200]
    assert list(postfach.files().values()) == [bytes(range(256))]
    assert {one["spam_reason"] for one in postfach.cli("submissions", "list", "acme")} == {None, "honeypot"}
    assert [(mail["status"], mail["delivery"]) for mail in postfach.cli("mails", "list", "acme", "--bounced")] == [
        ("sent", "bounced")
    ]
    assert postfach.cli("stats", "acme/www/contact")[0]["categories"] == {"bug": 1}
    assert [len(postfach.cli(kind, "list")) for kind in ("users", "api-keys", "suppressions")] == [0, 1, 1]
    postfach.cli("mails", "retry", postfach.mails("acme/www/contact")[0]["id"])
    postfach.send("password.changed", email=None)
    mails = {mail.to: mail for mail in postfach.wait()}
    assert mails[VISITOR].text.startswith("Ours")
    assert mails[OWNER].files == [("Müller.pdf", bytes(range(256)))]


@pytest.mark.slow
def test_a_restore_waits_when_the_table_takes_only_part_of_a_batch(postfach, set_template, back_up, empty):
    fill(postfach, set_template)
    arguments, restored = back_up(), empty()
    left_over = {"UnprocessedItems": {restored.name: [{"PutRequest": {"Item": postfach.items()[0]}}]}}
    restored.fail(calling("BatchWriteItem"), lambda: answering(200, left_over), times=4)
    restored.cli("restore", *arguments, "--with-keys")
    assert restored.faults == []
    assert contents(restored) == contents(postfach)
