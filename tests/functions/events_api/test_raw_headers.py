"""Whatever the headers of a raw mail and of its parts hold, the answer is a refusal or a mail that can be sent."""

import email
import random
import re

from postfach.domain.address import Address
from tests.harness.data.example import SHOP, VISITOR

NAMES = "From To Cc Bcc Reply-To Subject Date Message-ID Content-Type Content-Disposition X-A References".split()  # noqa: SIM905
PIECES = [
    *(bytes([sign]) for sign in b"<>()[]@,;:\"\\.=?*' \t"),
    *map(str.encode, ["a@example.org", "<b@shop.example.com>", "Ada", "ü", "\u2028", "\U0001f600"]),
    *(b"text/plain", b"multipart/mixed", b"message/rfc822"),
    *(
        b"=?utf-8?q?a=0D=0ABcc:_x@example.net?=",
        b"=?utf-7?q?+2AA-?=",
        b"=?x?b?=?=",
        b"=?utf-8?b?w6Q=?=",
        b"=?idna?q?a?=",
    ),
    *(b"; name*0*=", b"; name*=utf-8''%ff", b"; name*=\0'", b"; charset=", b"; boundary=", b"; filename*1="),
    *(b"\r\n ", b"\r", b"\n", b"\0", b"\xff", b"(" * 600, b"a" * 990),
]


def header(chance):
    value = b"".join(chance.choices(PIECES, k=chance.randint(1, 5)))
    return chance.choice(NAMES).encode(), chance.choice([b"", b"", b"Ada <c@example.org>"]) + value


def test_every_accepted_mail_is_sendable(postfach):
    postfach.configure(SHOP)
    chance, accepted = random.Random(27), 0
    for _ in range(250):
        given = {b"From": b"a@shop.example.com"} | dict(header(chance) for _ in range(chance.randint(1, 3)))
        message = b"".join(b"%s: %s\r\n" % pair for pair in given.items()) + b"\r\nHello\r\n"
        status = postfach.raw(message, VISITOR).status
        assert status in (200, 403, 422), message
        accepted += status == 200
    copies = postfach.wait(600)
    assert len(copies) == accepted > 25
    for copy in copies:
        head, parsed = copy.raw.partition(b"\r\n\r\n")[0], email.message_from_bytes(copy.raw)
        assert all(re.fullmatch(rb"[\t -~]{1,998}", line) for line in head.split(b"\r\n")), head
        assert parsed["Bcc"] is None
        assert len(parsed.get_all("From")) == 1
        assert Address.parse(email.utils.parseaddr(parsed["From"])[1]).domain == "shop.example.com"


def test_whatever_a_parts_headers_hold_it_leaves_in_seven_bits_and_short_lines(postfach):
    postfach.configure(SHOP)
    chance, accepted = random.Random(28), 0
    for _ in range(150):
        part = b"".join(b"%s: %s\r\n" % header(chance) for _ in range(chance.randint(1, 3)))
        body = b"--b\r\n" + part + b"\r\n" + b"".join(chance.choices(PIECES, k=3)) + b"\r\n--b--\r\n"
        status = postfach.raw(
            b"From: a@shop.example.com\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n" + body, VISITOR
        ).status
        assert status in (200, 422), body
        accepted += status == 200
    copies = postfach.wait(600)
    assert len(copies) == accepted > 75
    for copy in copies:
        assert all(re.fullmatch(rb"[^\0\r\n\x80-\xff]{0,998}", line) for line in copy.raw.split(b"\r\n")), copy.raw
