"""Blocks by word, sender, domain and network."""

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.stack.doors import Refused


def block(postfach, *how, scope="acme"):
    return postfach.cli("blocks", "add", scope, *how)["id"]


def reason(postfach, fields, form="contact", **more):
    submission = postfach.submit(fields, form, **more)
    postfach.run()
    return postfach.stored(submission)["spam_reason"]


@pytest.mark.parametrize(
    ("how", "caught", "passed"),
    [
        (["--word", "SEO"], [{"a": "Cheap seo!"}, {"a": "SEO-Paket"}], [{"a": "Seoul"}, {"seo": "x"}]),
        (["--word", " Große  Gewinne"], [{"a": "GROSSE\ngewinne"}], [{"a": "große", "b": "Gewinne"}]),
        (["--word", "c++ (a.b)"], [{"a": "in C++ (a.b)"}], [{"a": "c (axb)"}]),
        (["--sender", "Bot@Example.net"], [{"email": "BOT@example.net"}], [{"email": "robot@example.net"}]),
        (["--sender", "@Bücher.example.net"], [{"email": "a@BÜCHER.example.net"}], [{"email": "a@example.net"}]),
    ],
)
def test_a_block_is_a_plain_match_within_its_scope(postfach, how, caught, passed):
    assert block(postfach, *how) == block(postfach, *how)
    assert [reason(postfach, fields) for fields in caught + passed] == ["blocked"] * len(caught) + [None] * len(passed)
    assert reason(postfach, caught[0], "other") is None
    assert [row["hits"] for row in postfach.cli("blocks", "list", "system")] == [len(caught)]


def test_a_network_is_blocked_for_all_tenants_until_the_block_is_removed(postfach):
    network = postfach.stored(postfach.submit())["ip_hash"]
    identifier, _ = (
        block(postfach, "--ip-hash", network, scope="system"),
        block(postfach, "--word", "x", scope="acme/shop"),
    )
    assert reason(postfach, {"a": "x"}, "other") == "blocked"
    assert reason(postfach, {"a": "x"}, ip="203.0.113.9") is None
    assert [row["value"] for row in postfach.cli("blocks", "list", "acme")] == ["x"]
    postfach.cli("blocks", "remove", identifier)
    assert reason(postfach, {"a": "y"}) is None
    assert identifier not in str(postfach.items_but_the_log())


def test_a_blocked_post_is_only_counted_in_the_digest_and_can_be_released(postfach):
    block(postfach, "--word", "seo")
    blocked = postfach.submit({"email": "bot@example.net", "a": "seo"})
    postfach.submit({"email": VISITOR, "_gotcha": "x"})
    postfach.run()
    (digest,) = postfach.wait(24 * 3600)
    assert ": 2" in digest.text
    assert VISITOR in digest.text
    assert "bot@" not in digest.text
    postfach.cli("submissions", "release", blocked)
    assert postfach.wait()[-1].to == OWNER
    assert postfach.stored(blocked)["inbox_state"] == "open"
    assert len(postfach.run()) == 2


def test_access_and_erasure_know_a_blocked_address(postfach):
    block(postfach, "--sender", VISITOR.upper())
    assert postfach.cli("privacy", "export", "acme", VISITOR)["blocks"][0]["scope"] == "acme"
    assert postfach.cli("privacy", "erase", "acme/www", VISITOR, "--yes")["blocked_in"] == ["acme"]
    assert postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")["blocks"] == 1
    assert VISITOR not in postfach.dump()


def test_a_restore_adds_the_backups_blocks_to_the_stacks(postfach, back_up, empty):
    block(postfach, "--word", "old")
    backup = back_up()
    restored = empty()
    restored.configure()
    block(restored, "--word", "new")
    restored.cli("restore", *backup)
    assert {row["value"] for row in restored.cli("blocks", "list", "acme")} == {"old", "new"}


def test_a_bad_block_is_refused(postfach, monkeypatch):
    monkeypatch.setattr("postfach.operations.inbox.blocks.MAX_PER_TENANT", 1)
    block(postfach, "--word", "first")
    for how, cause in [
        ([], "Give one"),
        (["--word", "a", "--word", "b"], "Give one"),
        (["--word", " "], "1 to 100"),
        (["--sender", "example.net"], "not a mail address"),
        (["--sender", "@"], "not a domain"),
        (["--ip-hash", "198.51.100.23"], "ip_hash"),
        (["--word", "second"], "Remove some"),
    ]:
        with pytest.raises(Refused, match=cause):
            block(postfach, *how)


def test_a_sites_list_has_its_tenants_blocks_and_no_other_sites(postfach):
    for scope in ("acme", "acme/shop", "other"):
        postfach.cli("blocks", "add", scope, "--word", "casino")
    assert [one["scope"] for one in postfach.cli("blocks", "list", "acme/www")] == ["acme"]
