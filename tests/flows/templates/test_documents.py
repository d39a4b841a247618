"""HTML as mail builders export it."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.harness.data.example import VISITOR

STYLE = "<style>@media (max-width:600px){#kopf,#fuss{width:100%}}a:hover{color:#c00}p{margin:0}</style>"


def sent(postfach, set_template, html):
    set_template("acme", "designed", html)
    postfach.send("mail.requested", {"number": 17}, template="designed")
    return postfach.run()[-1]


@pytest.mark.parametrize(
    "start", ["<!DOCTYPE html>", "\n<!-- exported -->\n<!doctype html>", '<?xml version="1.0"?>', "{# v2 #}"]
)
def test_a_whole_document_goes_out_as_designed(postfach, set_template, start):
    body = (
        "<!--[if mso]><table><tr><td><![endif]--><p id=kopf>Paket {{ number }}</p>{# later #}"
        + "<!-- padding -->" * 6000
    )
    mail = sent(postfach, set_template, f"{start}<HTML><head><title>T</title>{STYLE}</head><body>{body}</body></HTML>")
    written = f"<HTML><head><title>T</title>{STYLE}</head><body>{body}</body></HTML>"
    assert mail.html.strip().endswith(
        written.replace("{{ number }}", "17").replace("{# later #}", "").replace("{#kopf", "{ #kopf")
    )
    assert mail.text == "Paket 17\n"
    assert "Kind regards" not in mail.html


def test_a_comment_in_a_style_is_still_a_comment(postfach, set_template):
    mail = sent(postfach, set_template, "<style>{#why#}p{top:0}{#PRIVATE {{ number }} #}</style><p>Hello</p>")
    assert "why" not in mail.html
    assert "PRIVATE" not in mail.html


@pytest.mark.parametrize(
    "hidden",
    [
        '<div style="display:none;max-height:0"><div>Preview</div>&zwnj;&nbsp;<br>&#8199;&#847; more</div>',
        '<span style="DISPLAY: none !important">Preview</span>',
        '<div style="max-height: 0px; overflow: hidden">Preview</div><img hidden alt="Pixel">',
        '<style>.a{top:0} b, .preheader{display:none}</style><p class="x preheader">Preview</p>',
    ],
)
def test_a_hidden_preview_line_stays_out_of_the_text(postfach, set_template, hidden):
    style = "<style>@media (max-width:1px){.wide{display:none}}</style>"
    mail = sent(postfach, set_template, f'{hidden}{style}<p class="wide" style="opacity:0.9;mso-hide:all">Hello</p>')
    assert mail.text.startswith("Hello\n")


def test_a_whole_reply_still_quotes_the_enquiry_within_its_body(postfach, set_template):
    set_template("acme", "contact_reply", "<html><body><p>{{ message }}</p></body></html>")
    postfach.cli("submissions", "reply", postfach.submit({"email": VISITOR, "message": "When?"}), "--message", "Now")
    (reply,) = [mail for mail in postfach.wait() if mail.to == VISITOR]
    assert reply.html.strip().endswith("When?</blockquote></body></html>")


def test_inlining_keeps_what_it_cannot_inline(postfach, set_template):
    html = """<style>a:hover{color:#c00} #outlook a{padding:0} u + #body a{color:inherit}
        .x{background:#fff;top:1px;background:url(data:image/png;base64,AA==)}
        .y{color:red;color:lab(1 2 3)} p.y{color:blue}</style>
        <!--[if !mso]><!--><style>.x{left:2px}</style><!--<![endif]--><style media="print">.x{right:3px}</style>
        <p class="x"><a href="https://www.example.com">One</a></p><p class="y">Two</p>"""
    sent_html = sent(postfach, set_template, html).html.replace(" ", "")
    for rule in (
        "a:hover{color:#c00",
        "#outlooka{padding:0",
        "u+#bodya{color:inherit",
        "<!--><style>.x{left:2px}</style><!--<![endif]-->",
        '<stylemedia="print">.x{right:3px}',
    ):
        assert rule in sent_html
    first, second = (re.search(f'class="{name}"style="([^"]*)', sent_html)[1] for name in "xy")
    assert "background:#fff;background:url(data:image/png;base64,AA==)" in first
    assert "px;left" not in first
    assert "right" not in first
    assert "color:blue" in second
    assert "red" not in second


def test_a_comment_in_a_style_changes_nothing(postfach, set_template):
    style = "<style>/* colour of text, isn't it */ td:first-of-type{top:0}"
    style += ".y{/* old */color:red;/* new */color:lab(1 2 3)}</style>"
    assert 'color:red;color:lab(123);">A' in sent(postfach, set_template, f'{style}<p class="y">A</p>').html.replace(
        " ", ""
    )


def test_the_text_part_has_what_a_wide_screen_shows(postfach, set_template):
    style = "<style>.d{display:none} @media (min-width:600px){.d{display:block}}</style>"
    html = f'{style}<div>{"&zwnj;&nbsp;" * 9}</div><p hidden>Preview<p class="d">Hello</p>'
    assert sent(postfach, set_template, html).text.startswith("Hello\n")


@pytest.fixture
def stylesheet_server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requested.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"p{color:teal}")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requested = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("reference", ['<link rel="stylesheet" href="{}">', '<style>@import url("{}");</style>'])
def test_no_stylesheet_is_loaded_from_a_server_or_a_file(
    postfach, set_template, stylesheet_server, tmp_path, reference
):
    file = tmp_path / "local.css"
    file.write_text("p{color:teal}")
    places = [f"http://127.0.0.1:{stylesheet_server.server_port}/remote.css", file, file.as_uri()]
    mail = sent(postfach, set_template, "".join(map(reference.format, places)) + "<style>p{top:0}</style><p>Hello</p>")
    assert stylesheet_server.requested == []
    assert "teal" not in mail.html
    assert re.search('<p style="[^"]*top: 0', mail.html)
