"""Rules, origins, redirects and pages."""

import pytest

from tests.harness.data.example import JSON, ORIGIN, OWNER, URL
from tests.harness.data.messages import MULTIPART, multipart

THANKS = f"{URL}/f/contact/thanks"
ARRIVED = "Your enquiry has arrived. We will get back to you as soon as we can."


def test_success_has_the_shape_that_formspree_s_clients_expect(postfach):
    for number, path in enumerate(("/f/contact", "/f/contact/", "/p/123/f/contact", "/p/a/b/f/contact")):
        answer = postfach.request("POST", path, b'{"a": %d}' % number, content_type=JSON, origin=ORIGIN)
        assert answer.json == {"ok": True, "success": True, "id": answer.json["id"], "next": THANKS, "message": ARRIVED}
        assert answer.headers["Access-Control-Allow-Origin"] == ORIGIN


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"accept": "*/*"}, 200),
        ({"accept": "text/html", "sec_fetch_mode": "cors"}, 200),
        ({"accept": "text/html, */*; q=0.01", "x_requested_with": "XMLHttpRequest"}, 200),
        ({"accept": "text/html,*/*;q=0.8", "sec_fetch_mode": "navigate"}, 303),
        ({"accept": "text/html,*/*;q=0.8", "sec_fetch_mode": "navigate", "x_requested_with": "com.example.app"}, 303),
    ],
)
def test_only_a_browser_that_leaves_the_page_is_redirected(postfach, headers, status):
    answer = postfach.post({"a": "b", "_next": "/danke"}, origin=ORIGIN, **headers)
    target = answer.json["next"] if answer.status == 200 else answer.headers["Location"]
    assert answer.status == status
    assert target == f"{ORIGIN}/danke"


def test_htmx_gets_a_fragment(postfach):
    postfach.configure(numeric=["<b>"])
    htmx = {"accept": "*/*", "hx_request": "true", "sec_fetch_mode": "cors", "origin": ORIGIN}
    good, bad = (postfach.post({"<b>": value, "_language": "de"}, **htmx) for value in ("1", "x"))
    assert good.status == 200
    assert good.headers["Access-Control-Allow-Origin"] == ORIGIN
    assert bad.status == 422
    assert good.body.startswith(b'<div class="postfach-success" role="status" lang="de">')
    assert bad.body.startswith(b'<div class="postfach-error"')
    assert b"&lt;b&gt;" in bad.body


def test_all_field_errors_come_at_once(postfach):
    postfach.configure(required=["name", "message", "kids", "email", "tags[]"], numeric=["age", "size", "none"])
    answer = postfach.post(
        {"message": " \u200b\n", "kids": "0", "E-Mail": "x", "tags[]": "a", "age": "NaN", "size": "-1,5"}, origin=ORIGIN
    )
    assert answer.status == 422
    assert answer.headers["Access-Control-Allow-Origin"] == ORIGIN
    assert answer.errors == [
        ("REQUIRED_FIELD_MISSING", "name"),
        ("REQUIRED_FIELD_EMPTY", "message"),
        ("TYPE_NUMERIC", "age"),
        ("TYPE_EMAIL", "E-Mail"),
    ]


def test_an_unknown_inactive_or_foreign_post_is_refused_and_counted(postfach):
    for form in ("nowhere", "x" * 3000, "a/b", "%00"):
        assert postfach.post({"a": "b"}, form).errors == [("FORM_NOT_FOUND", None)]
    for origin in ("https://elsewhere.example.net", f"{ORIGIN}.example.net", "http://www.example.com"):
        answer = postfach.post({"a": "b"}, origin=origin)
        assert answer.status == 403
        assert answer.errors == [("BLOCKED", None)]
        assert "Access-Control-Allow-Origin" not in answer.headers
    assert postfach.submit(origin="null") != postfach.submit(form="other", origin="https://any.example.net")
    postfach.configure(active=False)
    assert postfach.post({"a": "b"}).errors == [("INACTIVE", None)]
    assert postfach.cli("stats", "acme")[0]["refused"] == {"BLOCKED": 1, "INACTIVE": 1}
    # Repetitions are written with the first one of the next minute.
    postfach.clock.sleep(60)
    postfach.post({"a": "b"}, origin="https://elsewhere.example.net")
    assert postfach.cli("stats", "acme")[0]["refused"] == {"BLOCKED": 4, "INACTIVE": 1}


def test_a_preflight_allows_the_headers_of_formspree_s_client(postfach):
    asked = "content-type,formspree-client,formspree-session-data"
    answer = postfach.request("OPTIONS", "/p/1/f/contact", origin=ORIGIN, access_control_request_headers=asked)
    assert answer.status == 204
    assert answer.headers["Access-Control-Allow-Origin"] == ORIGIN
    assert answer.headers["Access-Control-Allow-Headers"] == asked


def test_next_is_followed_only_within_the_sites_origins(postfach):
    page = f"{ORIGIN}/de/kontakt.html"
    for form, wanted, expected in [
        ("contact", f"{ORIGIN}/danke?a=1#b", f"{ORIGIN}/danke?a=1#b"),
        ("contact", "schön.html", f"{ORIGIN}/de/sch%C3%B6n.html"),
        ("contact", "/danke", f"{ORIGIN}/danke"),
        ("other", "/danke", f"{ORIGIN}/danke"),
        ("other", "https://elsewhere.example.net/", f"{URL}/f/other/thanks"),
        *(("contact", foreign, THANKS) for foreign in ("//elsewhere.example.net", "javascript:alert(1)", "http://[")),
        *(
            ("contact", ORIGIN + trick, THANKS)
            for trick in ("@elsewhere.example.net", ".example.net", "\\@example.net")
        ),
    ]:
        answer = postfach.post({"a": "b", "_next": wanted}, form, accept="text/html", origin=ORIGIN, referer=page)
        assert answer.status == 303, wanted
        assert answer.headers["Location"] == expected, wanted


def test_the_thank_you_page_is_the_sites_own_or_speaks_the_visitors_language(postfach):
    postfach.configure(color="#ffcc00")
    postfach.cli("translations", "set", "acme", "de", "page.thanks_text", "<Bis bald> bei {site}")
    target = postfach.post({"a": "b", "_language": "de"}, accept="text/html").headers["Location"]
    page = postfach.request("GET", target.removeprefix(URL), accept_language="en").text
    assert all(text in page for text in ('<html lang="de">', "&lt;Bis bald&gt; bei Acme", "#ffcc00"))
    postfach.configure(thank_you_url=f"{ORIGIN}/thanks")
    assert postfach.post({"a": "c"}).json["next"] == f"{ORIGIN}/thanks"


def test_the_error_page_says_what_is_wrong_and_how_to_go_back(postfach):
    postfach.configure(required=["<b>"])
    answer = postfach.post({"email": "<script>"}, accept="text/html", accept_language="de-AT")
    assert answer.status == 422
    assert all(text in answer.text for text in ("„&lt;b&gt;“", "E-Mail-Adresse", "Zurück"))


@pytest.mark.parametrize("order", ["_cc", "_to", "_autoresponse"])
def test_a_post_never_chooses_who_gets_mail(postfach, order):
    postfach.submit({"message": "Hello", order: "third@example.net"})
    (mail,) = postfach.run()
    assert mail.to == OWNER
    assert b"third@" not in mail.raw


def test_a_warm_function_sees_a_changed_setting_within_half_a_minute(postfach):
    postfach.redeploy(form_cache_seconds=30)
    postfach.submit()
    postfach.configure(active=False)
    postfach.clock.sleep(30)
    assert postfach.post({"a": "b"}).status == 403
    postfach.configure()
    assert postfach.post({"a": "b"}).status == 200


def test_the_fields_of_other_form_services_work_and_stay_out_of_the_mail(postfach):
    fields = {"access_key": "KEY-1", "form-name": "NAME-2", "Subject": "Torte", "Redirect": f"{ORIGIN}/danke"}
    assert postfach.post(fields, accept="text/html", origin=ORIGIN).headers["Location"] == f"{ORIGIN}/danke"
    (mail,) = postfach.run()
    assert mail.subject == "Torte"
    assert "Torte" in mail.text
    assert [word for word in ("KEY-1", "NAME-2", "danke") if word in mail.text] == []
    assert postfach.post({"a": "b", "redirect": "https://elsewhere.example.net/"}).json["next"] == THANKS


def test_a_form_without_a_method_is_told_so(postfach):
    page = postfach.request("GET", "/f/contact?message=Hello", accept="text/html")
    assert page.status == 405
    assert page.headers["Allow"] == "POST, OPTIONS"
    assert b"method=&quot;post&quot;" in page.body
    assert postfach.request("PUT", "/f/contact").errors == [("METHOD_NOT_ALLOWED", None)]
    assert postfach.request("GET", "/f/nowhere").status == 404


def test_next_is_offered_as_a_link_where_nothing_says_which_site_posted(postfach):
    def post(wanted, form="other"):
        return postfach.post({"a": "b", "_next": wanted}, form, accept="text/html", origin="null")

    page = post('https://shop.example.net/danke?a="b"').body.decode()
    assert 'href="https://shop.example.net/danke?a=&#34;b&#34;"' in page
    assert "Continue to shop.example.net<" in page
    assert [post(wanted).status for wanted in ("javascript:alert(1)", "/danke")] == [303, 303]
    assert post("https://shop.example.net/", "contact").headers["Location"] == THANKS


def test_a_script_gets_enquiries_in_the_visitors_language_and_the_cause_in_english(postfach):
    postfach.configure(required=["message"], formality="informal")
    postfach.cli("translations", "set", "acme", "fr", "error.required_field_missing", "Il manque « {field} ».")
    postfach.cli("translations", "set", "acme", "fr", "page.thanks_text", "Merci, dit {site}.")
    german = postfach.post({"email": "x"}, accept_language="de").json
    assert [error["message"] for error in german["errors"]] == [
        "Bitte fülle „Nachricht“ aus.",
        "Bitte prüfe deine E-Mail-Adresse.",
    ]
    assert german["success"] is False
    assert german["message"][:11] == "Bitte fülle"
    assert german["error"].startswith("The field message is missing.")
    assert postfach.post({"a": "b", "_language": "fr"}).json["message"] == "Il manque « Message »."
    assert postfach.post({"message": "b", "_language": "fr"}).json["message"] == "Merci, dit Acme."


def test_every_error_page_heeds_the_language_field(postfach):
    german = {"accept": "text/html", "accept_language": "en"}
    long = [("message", "x" * 200_000), ("_language", "de")]
    pages = [
        postfach.post({"_language": "de"}, "nowhere", **german),
        postfach.post({"_language": "de"}, origin="https://elsewhere.example.net", **german),
        postfach.post(long, **german),
        postfach.post(multipart(long), content_type=MULTIPART, **german),
        postfach.post(b"message=%ff&_language=de", **german),
        postfach.request("GET", "/f/contact?_language=de", **german),
    ]
    assert [(page.status, '<html lang="de">' in page.text) for page in pages] == [
        (status, True) for status in (404, 403, 413, 413, 400, 405)
    ]
    assert "nicht lesen" in postfach.post(b'{"_language": "de", }', content_type=JSON).json["message"]
