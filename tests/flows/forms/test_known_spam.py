"""A site remembers what a person has marked as spam."""

import pytest

from tests.harness.data.example import OWNER, VISITOR

PITCH = "We can bring your website to the first page of Google. " * 4
FORGED, DAY = "grace@example.org", 24 * 3600


@pytest.fixture
def post(postfach):
    def send(email=VISITOR, message="Hello", form="contact"):
        postfach.clock.sleep(601)
        submission = postfach.submit({"email": email, "message": message}, form)
        postfach.run()
        return submission

    return send


@pytest.fixture
def reason(postfach, post):
    return lambda *given, **named: postfach.stored(post(*given, **named))["spam_reason"]


def test_the_address_and_a_long_message_are_known_on_the_site_for_90_days_also_once_deleted(postfach, post, reason):
    postfach.cli("submissions", "spam", marked := post(message=PITCH))
    postfach.cli("submissions", "delete", marked)
    assert reason(VISITOR.upper(), form="careers") == reason(FORGED, PITCH.upper().replace(" ", "\n ")) == "known"
    assert len(postfach.ses.accepted) == 1
    assert [reason(form="orders"), reason(form="other"), reason(FORGED, PITCH + "!")] == [None] * 3
    postfach.clock.sleep(89 * DAY)
    assert reason() == "known"
    postfach.clock.sleep(DAY)
    assert reason() is None


def test_a_short_message_is_not_remembered(postfach, post, reason):
    postfach.cli("submissions", "spam", post(message=PITCH[:199]))
    assert reason(FORGED, PITCH[:199]) is None


@pytest.mark.parametrize("released", ["the marked one", "by its address", "by its message"])
def test_releasing_either_post_forgets_the_address_and_the_message(postfach, post, reason, released):
    postfach.cli("submissions", "spam", marked := post(message=PITCH))
    posts = {"the marked one": marked, "by its address": post(), "by its message": post(FORGED, PITCH)}
    postfach.cli("submissions", "release", posts[released])
    postfach.wait()
    assert postfach.stored(posts[released])["spam_reason"] is None
    assert [reason(), reason(FORGED, PITCH)] == [None, None]


def test_an_address_that_the_office_has_answered_is_not_remembered(postfach, post, reason):
    earlier = post()
    postfach.cli("submissions", "spam", post(message="Forged"))
    assert reason() == "known"
    postfach.cli("submissions", "reply", earlier, "--message", "Gladly")
    postfach.cli("submissions", "spam", post(message=PITCH))
    assert [reason(), reason(FORGED, PITCH)] == [None, "known"]


def test_a_known_post_is_listed_in_the_digest_and_a_block_outranks_it(postfach, post, reason):
    postfach.cli("submissions", "spam", post())
    postfach.cli("submissions", "spam", post(FORGED))
    postfach.cli("blocks", "add", "acme", "--sender", FORGED)
    assert [reason(), reason(FORGED)] == ["known", "blocked"]
    digest = postfach.wait(DAY)[-1]
    assert (digest.to, VISITOR in digest.text, FORGED in digest.text) == (OWNER, True, False)


def test_it_is_known_after_a_restore(postfach, post, back_up, empty):
    postfach.cli("submissions", "spam", post(message=PITCH))
    arguments, restored = back_up(), empty()
    restored.cli("restore", *arguments)
    again = restored.submit({"message": PITCH})
    restored.run()
    assert restored.stored(again)["spam_reason"] == "known"
