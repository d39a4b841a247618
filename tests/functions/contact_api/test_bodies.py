"""Posts as browsers and scripts really send them."""

import json
import random
import string

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from postfach.foundation import topology
from postfach.local import payloads
from tests.harness.data.example import JSON, URLENCODED
from tests.harness.data.messages import MULTIPART, multipart

LATIN_PART = (
    b'------between\r\nContent-Disposition: form-data; name="a"\r\nContent-Type: text/plain; charset=latin1\r\n\r\n'
    b"K\xf6ln\r\n------between--\r\n"
)
READ = [
    (
        b"z=1&thema=Preis&a=2&thema=Termin",
        URLENCODED,
        [["z", "1"], ["thema", "Preis"], ["a", "2"], ["thema", "Termin"]],
    ),
    (b"tag%5B%5D=Mo&tag[]=Di&a[b]=c", URLENCODED, [["tag", "Mo"], ["tag", "Di"], ["a[b]", "c"]]),
    (b"a=1%0D%0A2%0D3%0A4", URLENCODED, [["a", "1\n2\n3\n4"]]),
    (b"a=1+2%2B3;b=%zz%&&c&=d&e==", URLENCODED, [["a", "1 2+3;b=%zz%"], ["c", ""], ["", "d"], ["e", "="]]),
    ("\ufeffa=Köln".encode(), URLENCODED.upper(), [["a", "Köln"]]),
    (b"stra%DFe=K%F6ln+%80", f'{URLENCODED}; charset="ISO-8859-1"', [["straße", "Köln €"]]),
    (b"a=%CF%F0%E8&_charset_=windows-1251", URLENCODED, [["a", "При"]]),
    (b"a=%93%FA%96%7B&_charset_=Shift_JIS", URLENCODED, [["a", "日本"]]),
    (b"a=1&_next=/x&_language=de&_gotcha=&g-recaptcha-response=abc&altcha=x", URLENCODED, [["a", "1"]]),
    (
        b'{"f":{"ort":"Ulm"},"t[]":["a",["b"]],"l":[{"n":1}]}',
        JSON,
        [["f.ort", "Ulm"], ["t", "a"], ["t", "b"], ["l.n", "1"]],
    ),
    (
        b'{"a":0,"b":false,"c":null,"d":1.50,"a":1e400}',
        JSON,
        [["a", "0"], ["b", "false"], ["c", ""], ["d", "1.50"], ["a", "1e400"]],
    ),
    (b'{"n":' + b"9" * 5000 + b"}", JSON, [["n", "9" * 5000]]),
    (b'{"a":"\\ud83d\\ude00","botcheck":false}', "text/plain;charset=UTF-8", [["a", "😀"]]),
    (b'\xef\xbb\xbf{"a":"BOM"}', "application/vnd.api+json", [["a", "BOM"]]),
    (b'{"a":"K\xf6ln 2"}', f"{JSON}; charset=latin1", [["a", "Köln 2"]]),
    (b'{"a":' * 10 + b"1" + b"}" * 10, JSON, [[".".join("a" * 10), "1"]]),
    (
        multipart([("größe", "Grüße\r\n"), ("leer", "")], [("cv", "", b"")]),
        MULTIPART,
        [["größe", "Grüße\n"], ["leer", ""]],
    ),
    (multipart([("_charset_", "ISO-8859-15"), ("a", b"\xa4")]), MULTIPART, [["a", "€"]]),
    (LATIN_PART, MULTIPART, [["a", "Köln"]]),
    (b"a=1&" * 500, URLENCODED, [["a", "1"]] * 500),
]
REFUSED = [
    (b"", None, 400, "empty"),
    (b"a=+&b=%E2%80%8B&_next=/x", URLENCODED, 400, "empty"),
    (b"{}", JSON, 400, "empty"),
    (b"ort=K%F6ln", URLENCODED, 400, "not valid UTF-8"),
    (b"a=%81", f"{URLENCODED}; charset=shift_jis", 400, "not valid SHIFT_JIS"),
    (b"a=1", f"{URLENCODED}; charset=unicode_escape", 400, "'unicode_escape' is not known"),
    (b'{"a":"\\ud800"}', JSON, 400, "UTF-8"),
    (b'{"a":', JSON, 400, "not valid JSON"),
    (b"[1]", JSON, 400, "must be an object"),
    (b"a=1", f"{URLENCODED}; charset*=a; charset*0=b", 400, "'a' is not known"),
    (b"<a/>", "application/xml", 400, "Content-Type"),
    (b"a=1", None, 400, "Content-Type"),
    (multipart([("a", "1")])[:-12], MULTIPART, 400, "cut off"),
    (multipart([("a", "1")]), "multipart/form-data", 400, "boundary"),
    (b"nonsense", MULTIPART, 400, "malformed"),
    (multipart([("a", b"\xff")]), MULTIPART, 400, "not valid UTF-8"),
    (b'{"a":' * 11 + b"1" + b"}" * 11, JSON, 413, "nested"),
    (b"[" * 100_000, JSON, 413, "nested"),
    (b"a=" + b"x" * 128 * 1024, URLENCODED, 413, "128 KB"),
    (b"a=" + b"x" * 4_000_000, URLENCODED, 413, "128 KB"),
    (multipart([("a", "ö" * 70_000)]), MULTIPART, 413, "128 KB"),
    (json.dumps({"k" * 100_000: [0] * 100_000}).encode(), JSON, 413, "128 KB"),
    (b"a=1&" * 501, URLENCODED, 413, "500 fields"),
    (multipart([("a", "1")] * 20_000), MULTIPART, 413, "500 fields"),
]


def test_fields_are_stored_as_sent(postfach):
    for body, kind, fields in READ:
        assert postfach.stored(postfach.submit(body, content_type=kind))["fields"] == fields, body[:80]


def test_what_is_unreadable_or_past_a_limit_is_refused_with_its_cause(postfach):
    for body, kind, status, cause in REFUSED:
        answer = postfach.post(body, content_type=kind)
        assert answer.status == status, (body[:80], answer.body)
        assert cause in answer.json["error"], (body[:80], answer.body)
    assert postfach.cli("submissions", "list", "system") == []


def test_the_gateway_may_pass_a_body_as_text(postfach):
    payload = payloads.http("POST", "/f/contact", [("Content-Type", JSON)], b"", "203.0.113.7:4711")
    answer = postfach.invoke(topology.CONTACT_API, payload | {"body": '{"a": "Köln"}', "isBase64Encoded": False})
    assert postfach.stored(json.loads(answer["body"])["id"])["fields"] == [["a", "Köln"]]


def test_the_largest_posts_are_mailed_whole(postfach):
    noise = "".join(random.Random(1).choices(string.printable[:94], k=131_000))
    for text in ('"' * 131_000, "\n" * 131_000 + "x", noise):
        postfach.submit({"name": text})
        assert text in postfach.run()[-1].text


def lines(text):
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


@pytest.mark.slow
def test_any_text_in_any_field_reaches_the_mail_unchanged(postfach):
    postfach.configure(posts_per_10_minutes=1000, notifications_per_hour=1000)
    anything = st.text(max_size=200)

    @given(st.text(max_size=30), anything, anything, anything, st.sampled_from([JSON, URLENCODED]))
    @example("\x00", "=?utf-8?q?x?=", " \u2028\x85", "\ue000content\ue000 From \n.\n= \t\n", JSON)
    def check(label, name, subject, message, kind):
        postfach.clock.sleep(600)
        fields = {f"<{label}>": message, "name": name, "_subject": subject, "email": "ada@example.org"}
        postfach.submit(json.dumps(fields).encode() if kind == JSON else fields, content_type=kind)
        mail = postfach.run()[-1]
        assert f"<{lines(label)}>:\n{lines(message) or '–'}\n" in mail.text
        assert all(f"\n{lines(text)}\n" in mail.text for text in (name, subject))
        assert mail.raw.isascii()
        assert max(map(len, mail.raw.split(b"\r\n"))) <= 998
        assert mail.mailbox("Reply-To")[1] == "ada@example.org"

    check()


_PARTS = b'--x7\r\nContent-Disposition: form-data; name="message"\r\n\r\na=b&c+d\r\n--x7--\r\n'


@pytest.mark.parametrize(
    ("body", "label"),
    [
        (b' {"message": "a=b&c+d"}', "application/x-www-form-urlencoded; charset=UTF-8"),
        (_PARTS, "application/x-www-form-urlencoded"),
    ],
)
def test_a_mislabelled_body_is_read_for_what_it_is(postfach, body, label):
    assert postfach.stored(postfach.submit(body, content_type=label))["fields"] == [["message", "a=b&c+d"]]


def test_a_mislabelled_body_that_cannot_be_read_is_refused_with_its_cause(postfach):
    for body, cause in (
        (b'{"a": 1,}', "not valid JSON"),
        (b'[{"a": 1}]', "an object"),
        (b"[object Object]", "stringify"),
    ):
        answer = postfach.post(body)
        assert answer.status == 400
        assert cause in answer.json["error"]
    assert postfach.stored(postfach.submit(b"[a]=1&--b=2"))["fields"] == [["[a]", "1"], ["--b", "2"]]


def test_fields_in_the_query_of_a_post_without_a_body_are_named_as_the_cause(postfach):
    assert "in the URL's query" in postfach.post(b"", "contact?name=Ada&message=Hello").json["error"]
    assert postfach.post(b"", "contact?_language=de").errors == [("EMPTY", None)]
