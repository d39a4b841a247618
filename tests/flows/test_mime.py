"""What SES and mail programs need of a message."""

import pytest

from tests.harness.deployment import VISITOR

LONGEST_ADDRESS = f"{'a' * 64}@{'b' * 60}.{'c' * 60}.{'d' * 55}.example.org"


def field_bytes(mail, header):
    return len(dict(mail.message.raw_items())[header])


@pytest.mark.parametrize("address", [VISITOR, LONGEST_ADDRESS], ids=["short", "longest"])
@pytest.mark.parametrize("letter", 'xü山😀"')
def test_a_visitor_s_long_name_is_shortened_to_what_ses_takes(postfach, letter, address):
    postfach.submit({"email": address, "name": letter * 310})
    (mail,) = postfach.run()
    name, answered = mail.mailbox("Reply-To")
    assert field_bytes(mail, "Reply-To") <= 320
    assert (name[0], name[-1], answered) == (letter, "…", address)


def test_a_sender_s_long_name_is_shortened_too(postfach):
    postfach.configure({"sender_name": "山" * 90})
    postfach.submit()
    (mail,) = postfach.run()
    assert field_bytes(mail, "From") <= 320
    assert mail.mailbox("From")[1] == postfach.environment.sender
