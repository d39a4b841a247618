"""Raw MIME's way from Mailgun's route to each recipient."""

import base64
import random

import pytest

from tests.harness.data.example import SHOP, VISITOR

FROM = "Acme Shop <billing@shop.example.com>"
GRACE, HIDDEN = "grace@example.org", "hidden@example.org"
SIGNED = 'multipart/signed; protocol="application/pkcs7-signature";\r\n micalg=sha-256; boundary="b"'
MIXED = "multipart/mixed; boundary=b"
ENCODING = "Content-Transfer-Encoding"
PDF = bytes(range(256)) * 9


@pytest.fixture(autouse=True)
def shop(postfach):
    postfach.configure(SHOP)


def mail(body=b"PRIVATE\r\n", *more, **headers):
    given = {"From": FROM, "To": VISITOR, "Subject": "PRIVATE"} | headers
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in given.items() if value is not None]
    return "\r\n".join([*lines, *more, "", ""]).encode() + body


def parts(*each):
    return b"".join(b"--b\r\n" + part + b"\r\n" for part in each) + b"--b--\r\n"


def attached(name, content):
    head = f'Content-Type: application/pdf; name="{name}"\r\nContent-Transfer-Encoding: base64\r\n\r\n'
    return head.encode() + base64.encodebytes(content).replace(b"\n", b"\r\n")


def sent(postfach, *request, **named):
    answer = postfach.raw(*request, **named)
    assert answer.status == 200, answer.body
    return postfach.run()


def body_of(copy):
    return copy.raw.partition(b"\r\n\r\n")[2]


def test_a_signed_body_goes_out_byte_for_byte(postfach):
    body = b"preamble \r\n" + parts(
        "content-type:  text/plain;\r\n\tcharset=utf-8\r\n\r\nGrüße  \r\n.".encode(), b"\r\nsig"
    )
    (copy,) = sent(postfach, mail(body, Content_Type=SIGNED))
    assert body_of(copy) == body
    assert copy.message.get_param("protocol") == "application/pkcs7-signature"
    assert copy.message.get_all("Content-Type") == [copy.message["Content-Type"]]


def test_a_large_mail_with_bare_line_feeds_arrives_whole_and_leaves_nothing_behind(postfach):
    content = random.Random(1).randbytes(3_200_000)
    body = parts(b"\r\nPRIVATE", attached("a.pdf", content))
    (copy,) = sent(postfach, mail(body, Content_Type=MIXED).replace(b"\r\n", b"\n"))
    assert body_of(copy) == body
    assert "PRIVATE" not in postfach.dump()
    assert postfach.files() == {}


def test_the_answer_is_mailguns_and_its_id_can_be_asked_for(postfach):
    answer = postfach.raw(mail(X_Mailgun_Tag="Rechnung März"), authorization=f"Bearer {postfach.key}").json
    assert answer["message"] == "Queued. Thank you."
    shown = postfach.emails(path=f"/{answer['id']}", method="GET").json
    assert shown["from"] == FROM
    assert shown["tags"] == [{"name": "category", "value": "Rechnung März"}]


def test_without_an_envelope_the_headers_decide_and_nobody_sees_the_bcc(postfach):
    copies = sent(postfach, mail(Cc=f"Team: {GRACE};", Bcc=HIDDEN))
    assert sorted(copy.to for copy in copies) == [VISITOR, GRACE, HIDDEN]
    assert [copy for copy in copies if b"hidden" in copy.raw] == []


def test_the_envelope_decides_who_gets_it_and_the_headers_stay(postfach):
    copies = sent(postfach, mail(), f'"Groß, Bea" <{GRACE}>,{HIDDEN}', GRACE.upper())
    assert sorted(copy.to.lower() for copy in copies) == [GRACE, HIDDEN]
    assert [copy.message["To"] for copy in copies] == [VISITOR] * 2


@pytest.mark.parametrize(("envelope", "named"), [("a0@example.org", "a0@example.org"), (HIDDEN, None)])
def test_headers_that_name_too_many_others_name_only_the_recipients(postfach, envelope, named):
    (copy,) = sent(postfach, mail(To=",".join(f"a{n}@example.org" for n in range(60))), envelope)
    assert (copy.to, copy.message["To"]) == (envelope, named)


def test_the_headers_can_add_to_the_envelope(postfach):
    copies = sent(postfach, mail(), GRACE, fields={"header_recipients": "yes"})
    assert sorted(copy.to for copy in copies) == [VISITOR, GRACE]


def test_a_mail_to_undisclosed_recipients_names_none_of_them(postfach):
    copies = sent(postfach, mail(To="undisclosed-recipients:;", Bcc=f"{GRACE}, {HIDDEN}"))
    assert sorted(copy.to for copy in copies) == [GRACE, HIDDEN]
    assert [copy for copy in copies if b"example.org" in copy.raw] == []


@pytest.mark.parametrize(
    "name",
    ["Return-Path", "X-SES-CONFIGURATION-SET", "Sender", "Resent-Bcc", "DKIM-Signature", "X-Cron-Env", "X-Mailgun-Tag"],
)
def test_a_header_that_steers_or_leaks_never_goes_out(postfach, name):
    (copy,) = sent(postfach, mail(**{name: "<steer@example.net>"}))
    assert b"steer" not in copy.raw


def test_other_headers_go_out_also_if_repeated_folded_or_not_ascii(postfach):
    name = "=?utf-8?q?M=C3=BCl?=\r\n =?utf-8?q?ler=2C_Ada?="
    (copy,) = sent(
        postfach,
        mail(b"", "X-Tag: a", "X-Tag: b", To=f"{name} <{VISITOR}>", Subject="Größe =?latin1?q?f=FCr?=\r\n Ada"),
    )
    assert copy.message.get_all("X-Tag") == ["a", "b"]
    assert copy.mailbox("To") == ("Müller, Ada", VISITOR)
    assert copy.subject == "Größe für Ada"
    assert copy.raw.isascii()


@pytest.mark.parametrize("header", ["Reply-To", "Cc", "Bcc", "To"])
@pytest.mark.parametrize("typo", ["hans.@example.org", "Hans <x@acme.local>", "hans(at)example.org", "<<"])
def test_what_is_no_address_is_left_out_and_noted_in_the_log(postfach, header, typo):
    (copy,) = sent(postfach, mail(b"Order", f"{header}: {typo}"))
    assert (copy.to, copy.text) == (VISITOR, "Order")
    assert b"hans" not in copy.raw.lower()
    (logged,) = postfach.cli("mails", "list", "acme")
    assert postfach.cli("mails", "show", logged["id"])["notes"] == [
        f"Something in {header} was no address, and was left out."
    ]


def test_an_envelope_without_an_address_does_not_fall_back_on_the_headers(postfach):
    assert postfach.raw(mail(), "hans.@example.org").status == 422
    assert [copy.to for copy in sent(postfach, mail(), f"hans.@example.org,{GRACE}")] == [GRACE]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        (f"{VISITOR} <{VISITOR}>", VISITOR),
        (f"Ada [VIP] (Köln) <{VISITOR}>;", "Ada [VIP] (Köln)"),
        *((f"{name} <{VISITOR}>", name) for name in ("Acme, Inc.", "Shop: Support", 'Hans 27"')),
        (f'"Ada; <a>, b" <{VISITOR}>', "Ada; <a>, b"),
        (f"=?utf-8?q?Gr=F6?= <{VISITOR}>", "Gr?"),
    ],
)
def test_a_name_costs_no_recipient(postfach, written, name):
    (copy,) = sent(postfach, mail(To=written))
    assert copy.mailbox("To") == (name, VISITOR)


def test_semicolons_separate_recipients_too(postfach):
    assert sorted(copy.to for copy in sent(postfach, mail(To=f"{VISITOR}; {GRACE}"))) == [VISITOR, GRACE]


@pytest.mark.parametrize(
    ("name", "first", "second", "kept"),
    [
        ("Message-ID", "<a@shop.example.com>", "<b@shop.example.com>", "<b@shop.example.com>"),
        (
            "Date",
            "Mon, 07 Jan 2030 10:00:00 +0000",
            "Tue, 08 Jan 2030 10:00:00 +0000",
            "Tue, 08 Jan 2030 10:00:00 +0000",
        ),
        (
            "List-Unsubscribe",
            "<https://a.example/>",
            "<mailto:u@a.example>",
            "<https://a.example/>, <mailto:u@a.example>",
        ),
        ("References", "<a@b>", "<c@d>", "<a@b> <c@d>"),
        ("Subject", "One", "Two", "Two"),
        ("From", "billing@shop.example.com", "Shop <billing@shop.example.com>", "Shop <billing@shop.example.com>"),
        ("Content-Type", 'text/plain; charset="latin1"', "text/plain", 'text/plain; charset="latin1"'),
    ],
)
def test_a_header_that_two_layers_wrote_goes_out_once(postfach, name, first, second, kept):
    (copy,) = sent(postfach, mail(b"Hi", f"{name}: {first}", f"{name.upper()}: {second}"))
    assert copy.message.get_all(name) == [kept]


@pytest.mark.parametrize("labels", [("8bit", "quoted-printable"), ("quoted-printable", "8bit")])
def test_of_two_transfer_encodings_the_one_that_was_applied_counts(postfach, labels):
    lines = [f"{ENCODING}: {one}" for one in labels]
    (copy,) = sent(postfach, mail(b"Gr=C3=BC=\r\n=C3=9Fe", *lines, Content_Type="text/plain; charset=utf-8"))
    assert copy.text == "Grüße"


def test_of_two_content_types_the_one_with_the_boundary_counts(postfach):
    (copy,) = sent(postfach, mail(parts(b"\r\nHi"), f"Content-Type: {MIXED}", "Content-Type: text/plain; charset="))
    assert copy.text == "Hi"


@pytest.mark.parametrize(("subject", "charset", "declared"), [("Größe", "latin1", ""), ("Заказ", "koi8-r", "koi8-r")])
def test_a_header_that_is_not_utf_8_is_read_like_the_body(postfach, subject, charset, declared):
    message = mail(b"Hi", Content_Type=f"text/plain; charset={declared}", X_Note="a\x0bb")
    (copy,) = sent(postfach, message.replace(b"PRIVATE", subject.encode(charset)))
    assert (copy.subject, copy.message["X-Note"]) == (subject, "a b")


@pytest.mark.parametrize(
    ("head", "text"),
    [
        ("", "Disk is full\n\nSee df\n"),
        ("", "Fehler: Platte ist voll\n"),
        ("", "Fehler: Platte ist voll\n\nSee df\n"),
        ("", "From now on it fails\n"),
        ("Subject: Backup\n", "Fehler: Platte ist voll\nUrsache: Log\n"),
        ("Subject: Backup\n", "Fehler: Platte ist voll\n\n"),
        ("Subject: Reset\n", "https://example.org/reset\n\nRegards\n"),
        (f"\n\nFrom: {FROM}\nBcc: {HIDDEN}\n\n", "Hi\n"),
        ("\n", "Date: today\n"),
        ("Subject: Backup\n", "Fehler: voll\nIt failed.\n\nTo: do\n"),
        ("From cron Mon Jan  7 10:00:00 2030\nSubject: Backup\nFehler: one header\n\n", "It failed.\n"),
    ],
)
def test_what_a_script_wrote_without_headers_or_an_empty_line_is_the_text(postfach, head, text):
    (copy,) = sent(postfach, (head + text).encode(), VISITOR, fields={"default_from": FROM})
    assert copy.text == text


def test_only_the_name_before_an_address_is_encoded(postfach):
    (copy,) = sent(postfach, mail(Disposition_Notification_To=f"Jörg <{GRACE}>"))
    assert dict(copy.message.raw_items())["Disposition-Notification-To"].split() == [
        "=?utf-8?b?SsO2cmc=?=",
        f"<{GRACE}>",
    ]


def test_a_subject_in_an_unknown_charset_stays_as_it_is(postfach):
    (copy,) = sent(postfach, mail(Subject="=?iso-8859-8-i?q?=F9=EC?="))
    assert dict(copy.message.raw_items())["Subject"] == "=?iso-8859-8-i?q?=F9=EC?="


def test_only_the_parts_that_are_not_in_seven_bits_and_short_lines_are_encoded(postfach):
    html, kept = "<p>Hello</p>" * 200, b"content-type:  text/plain;\r\n\tcharset=utf-8\r\n\r\nHello "
    binary = f'Content-Type: application/pdf; name="März.pdf"\r\n{ENCODING}: binary\r\n\r\n'.encode() + PDF
    forwarded = "Content-Type: message/rfc822\r\n\r\nSubject: Größe\r\n\r\nGrüße".encode()
    body = parts(kept, b"Content-Type: text/html\r\n\r\n" + html.encode(), binary, forwarded)
    (copy,) = sent(postfach, mail("ü\r\n".encode() + body + b"a" * 999, Content_Type=MIXED, **{ENCODING: "8bit"}))
    assert kept in copy.raw
    assert copy.html == html
    assert copy.files[0] == ("März.pdf", PDF)
    (inner,) = copy.message.get_payload(3).get_payload()
    assert (inner["Subject"], inner.get_content()) == ("Größe", "Grüße")
    assert copy.raw.isascii()
    assert copy.message[ENCODING] is None
    assert max(map(len, copy.raw.split(b"\r\n"))) <= 998


def test_a_signed_part_stays_while_the_one_beside_it_is_encoded(postfach):
    signed = f"Content-Type: {SIGNED}\r\n\r\n".encode() + parts(
        "content-type:  text/plain\r\n\r\nü ".encode(), b"\r\nsig"
    )
    body = b"--outer\r\n" + signed + "\r\n--outer\r\n\r\nFuß\r\n--outer--\r\n".encode()
    (copy,) = sent(postfach, mail(body, Content_Type="multipart/mixed; boundary=outer"))
    assert signed.partition(b"\r\n\r\n")[2] in copy.raw
    assert "Fuß".encode() not in copy.raw
    assert copy.message.get_payload(1).get_content() == "Fuß"


@pytest.mark.parametrize("claimed", [None, "7bit", "8bit", "quoted-printable"])
@pytest.mark.parametrize(("written", "label"), [("utf-8", "utf-8"), ("latin1", "windows-1252")])
@pytest.mark.parametrize("kind", [None, "text/html", "text/plain; charset=ANSI_X3.4-1968"])
def test_a_text_leaves_in_seven_bits_under_a_charset_that_its_bytes_have(postfach, claimed, written, label, kind):
    (copy,) = sent(postfach, mail("Viele Grüße von uns\r\n".encode(written), Content_Type=kind, **{ENCODING: claimed}))
    assert copy.raw.isascii()
    assert (copy.body, copy.message.get_content_charset()) == ("Viele Grüße von uns\n", label)


def test_a_file_name_in_the_mails_own_headers_is_encoded(postfach):
    (copy,) = sent(
        postfach, mail(b"a;b", Content_Type="text/csv", Content_Disposition='attachment; filename="März.csv"')
    )
    assert copy.message.get_filename() == "März.csv"


def test_a_body_of_one_long_line_is_encoded(postfach):
    (copy,) = sent(
        postfach, mail("ü".encode() * 600, Content_Type="text/plain; charset=utf-8", Content_Transfer_Encoding="8bit")
    )
    assert copy.text == "ü" * 600
    assert copy.message.get_all("Content-Transfer-Encoding") == ["base64"]


NESTED = b"".join(b"--%d\r\nContent-Type: multipart/mixed; boundary=%d\r\n\r\n" % (n, n + 1) for n in range(30))
REFUSED = {
    "other.example.net": (403, mail(From="a@other.example.net")),
    "one address": (422, mail(From=None)),
    "one address in": (422, mail(From=f"{FROM}, b@shop.example.com")),
    "1 to 50 recipients": (422, mail(To=None)),
    "50 recipients": (422, mail(To=",".join(f"a{n}@example.org" for n in range(51)))),
    "40 addresses": (422, mail(Reply_To=",".join(f"a{n}@example.org" for n in range(41)))),
    "'root' is not a mail address": (422, mail(To="root")),
    "Name <address>": (422, mail(To=f"{VISITOR} {GRACE}>")),
    "in its `from` header": (422, mail(b"", "From: other@shop.example.com")),
    "no header": (422, mail(b"", "broken", f"Bcc: {HIDDEN}")),
    "Content-Type is given twice": (422, mail(b"", "Content-Type: text/html", "Content-Type: image/png")),
    "Encoding is given twice": (422, mail(b"", *(f"{ENCODING}: {one}" for one in ("base64", "quoted-printable")))),
    "900 characters": (422, mail(Subject="a " * 500)),
    "64,000 bytes": (422, mail(b"", *(f"Received: {n:0>70}" for n in range(1000)))),
    "a.exe": (422, mail(parts(attached("=?utf-8?b?YS5leGU=?=", b"MZ")), Content_Type=MIXED)),
    "boundary": (422, mail(Content_Type=MIXED)),
    "signature": (422, mail(parts(b"\r\n" + b"a" * 999, b"\r\nsig"), Content_Type=SIGNED)),
    "part's header": (422, mail(parts(b"X-A: " + b"a" * 999 + b"\r\n\r\na"), Content_Type=MIXED)),
    "500 MIME parts": (422, mail(parts(*[b"\r\na"] * 501), Content_Type=MIXED)),
    "20 deep": (422, mail(NESTED, Content_Type="multipart/mixed; boundary=0")),
    "200,000 lines": (422, mail(b"\n" * 200_001)),
    "3.2 MB": (413, mail(b"a" * 4_600_000)),
    "`message`": (422, b""),
}


def test_what_could_not_be_sent_is_refused_with_its_cause(postfach):
    for cause, (status, message) in REFUSED.items():
        answer = postfach.raw(message)
        assert answer.status == status, cause
        assert cause in answer.json["message"]
    assert postfach.run() == []


def test_a_field_that_would_be_ignored_is_refused(postfach):
    assert "o:testmode" in postfach.raw(mail(), fields={"o:testmode": "yes"}).json["message"]


def test_mailguns_other_routes_name_the_right_dsn(postfach):
    answer = postfach.request("POST", "/v3/shop.example.com/messages", b"to=a")
    assert answer.status == 404
    assert "mailgun+https" in answer.json["message"]


def test_a_wrong_or_reading_key_is_refused(postfach):
    assert postfach.raw(mail(), key="pf_wrong").status == 403
    assert postfach.raw(mail(), authorization="Basic ü").status == 403
    assert (
        postfach.raw(mail(), key=postfach.cli("api-keys", "create", "acme/www", "--can", "read")["key"]).status == 401
    )


@pytest.mark.parametrize("given", [None, "root (Cron Daemon)"])
def test_a_default_sender_stands_in_for_a_from_that_is_no_address(postfach, given):
    (copy,) = sent(postfach, mail(From=given), fields={"default_from": FROM})
    assert copy.mailbox("From") == ("Acme Shop", "billing@shop.example.com")


def test_a_foreign_from_becomes_reply_to_only_if_asked(postfach):
    message, default = mail(From=f"Grace <{GRACE}>"), {"default_from": "www@shop.example.com"}
    assert postfach.raw(message, fields=default).status == 403
    assert postfach.raw(message, fields={"default_from": HIDDEN, "replace_from": "yes"}).status == 403
    (copy,) = sent(postfach, message, fields=default | {"replace_from": "yes"})
    assert copy.mailbox("From") == ("Grace", "www@shop.example.com")
    assert copy.mailbox("Reply-To") == ("Grace", GRACE)


def test_an_idempotency_key_makes_one_mail(postfach):
    first = postfach.raw(mail(), idempotency_key="k").json["id"]
    assert postfach.raw(mail(), idempotency_key="k").json["id"] == first
    assert postfach.raw(mail(b"Other"), idempotency_key="k").status == 409
    assert len(postfach.run()) == 1


def test_each_recipient_counts_towards_the_allowance(postfach):
    postfach.configure(SHOP | {"mails_per_day": 2})
    assert postfach.raw(mail(Cc=GRACE, Bcc=HIDDEN)).status == 429


def test_someone_who_is_only_named_is_erased_from_the_headers(postfach):
    postfach.raw(mail(), GRACE)
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert VISITOR not in postfach.dump()
    assert [copy.to for copy in postfach.run()] == [GRACE]


def test_a_kept_mail_is_shown_and_exported_with_its_texts_and_files(postfach):
    postfach.configure(SHOP | {"keep_content": True})
    text = b"Content-Type: text/plain; charset=latin1\r\n\r\nGr\xfc\xdfe"
    sent(postfach, mail(parts(text, attached("a.pdf", PDF)), Content_Type=MIXED))
    (told,) = postfach.cli("privacy", "export", "acme", VISITOR)["events"]
    assert told["mails"][0]["text"] == "Grüße"
    assert [(file["name"], base64.b64decode(file["base64"])) for file in told["files"]] == [("a.pdf", PDF)]
