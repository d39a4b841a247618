"""Open, done and spam, from the command line."""

import pytest

from tests.harness.data.example import OWNER
from tests.harness.stack.doors import Refused


def states(postfach):
    return {
        state: [row["id"] for row in postfach.cli("submissions", "list", "acme", "--state", state)]
        for state in ("open", "done", "spam")
    }


def counted(postfach):
    (week,) = postfach.cli("stats", "acme")
    return week["submissions"], week["spam"]


def test_an_enquiry_is_done_and_reopened_and_a_repetition_changes_nothing(postfach):
    first = postfach.submit()
    for _ in range(2):
        postfach.cli("submissions", "done", first)
    assert [mail.to for mail in postfach.wait()] == [OWNER]
    assert states(postfach) == {"open": [], "done": [first], "spam": []}
    assert postfach.stored(first)["inbox_state"] == "done"
    assert postfach.stored(first)["state"] == "handled"
    postfach.cli("submissions", "reopen", first)
    assert states(postfach)["open"] == [first]
    assert counted(postfach) == (1, 0)


def test_taking_back_a_spam_mark_notifies_nobody_twice(postfach):
    submission = postfach.submit()
    postfach.run()
    for _ in range(2):
        postfach.cli("submissions", "spam", submission)
    assert postfach.stored(submission)["spam_reason"] == "marked"
    assert states(postfach)["spam"] == [submission]
    assert counted(postfach) == (0, 1)
    with pytest.raises(Refused, match="Release it first"):
        postfach.cli("submissions", "done", submission)
    postfach.cli("submissions", "release", submission)
    assert len(postfach.wait()) == 1
    assert states(postfach)["open"] == [submission]
    assert counted(postfach) == (1, 0)


def test_a_post_that_was_marked_before_its_notification_gets_one_when_it_is_released(postfach):
    submission = postfach.submit()
    postfach.cli("submissions", "spam", submission)
    assert postfach.wait() == []
    postfach.cli("submissions", "release", submission)
    assert [mail.to for mail in postfach.wait()] == [OWNER]
    assert counted(postfach) == (1, 0)


def test_an_answered_enquiry_leaves_the_spam_without_a_notification(postfach):
    post = postfach.submit({"email": "ada@example.org", "message": "Hello", "_gotcha": "x"})
    postfach.run()
    postfach.cli("submissions", "reply", post, "--message", "Gladly")
    postfach.cli("submissions", "spam", post)
    postfach.cli("submissions", "release", post)
    assert [mail.to for mail in postfach.run()] == ["ada@example.org"]
    assert postfach.stored(post)["spam_reason"] is None
