"""What the pages do."""

import html
import re

import pytest

from functions.admin import texts
from postfach.domain.forms.submission import SpamReason
from postfach.domain.jobs.job import Status
from postfach.domain.jobs.outcome import Verdict
from postfach.domain.mail.mail import Delivery
from postfach.domain.mail.mail_types import BUILT_IN
from postfach.domain.tenancy import config
from postfach.domain.tenancy.audit import Action
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.servers import ses
from tests.harness.users.admin import Person, field

MARKUP = '"><script>alert(1)</script></textarea><img src=x>'
WELCOME = "/admin/templates/welcome"


@pytest.fixture
def admin(postfach):
    return Person.invited(postfach).also("designer")


def listed(answer):
    return re.findall(r'href="/admin/inbox/(\w{26})', answer.text)


def test_the_inbox_is_paged_and_filtered(postfach, admin):
    postfach.configure(posts_per_10_minutes=100)
    early = postfach.submit({"email": "early@example.org"})
    # Past midnight at the site, and not in UTC.
    postfach.clock.sleep(14.5 * 3600)
    later = [postfach.clock.sleep(1) or postfach.submit() for _ in range(51)]
    spam, _ = postfach.submit({"_gotcha": "x"}), postfach.submit(form="other")
    admin = Person.invited(postfach)
    first = admin.get("/admin/inbox?form=contact")
    second = admin.get(html.unescape(re.search(r'href="([^"]*before=[^"]*)"', first.text)[1]))
    assert len(listed(first)) == 50
    assert listed(first) + listed(second) == [*reversed(later), early]
    assert listed(admin.get("/admin/inbox?show=spam")) == [spam]
    assert (
        listed(admin.get("/admin/inbox?email=EARLY@example.org"))
        == listed(admin.get("/admin/inbox?until=2041-03-06"))
        == [early]
    )
    assert listed(admin.get("/admin/inbox?scope=acme/shop")) == listed(admin.get("/admin/inbox?since=2041-03-08")) == []


def test_a_reply_goes_once_in_the_submissions_thread_and_is_kept_with_it(postfach, admin):
    submission = postfach.submit({"email": VISITOR, "_subject": "A quote"})
    for _ in range(2):
        admin.post(f"/admin/inbox/{submission}/reply", message="Gladly,\r\n<soon>")
    (reply,) = [mail for mail in postfach.run() if mail.to == VISITOR]
    assert reply.subject == "Re: A quote"
    assert reply.mailbox("Reply-To")[1] == OWNER
    assert reply.message["In-Reply-To"] is None
    assert reply.message["References"] == f"<{submission}@example.com>"
    assert reply.text.startswith("Gladly,\n<soon>\n")
    assert "Gladly,\n&lt;soon&gt;" in admin.get(f"/admin/inbox/{submission}").text


def test_markup_stays_inert_and_a_file_is_only_ever_downloaded(postfach, admin):
    postfach.configure(uploads=True, category_field="topic")
    postfach.ses.script = [(400, "MessageRejected", MARKUP)] * 2
    fields = [("name", MARKUP), ("<img src=x>", MARKUP), ("topic", "<img src=x>")]
    submission = postfach.submit(
        multipart(fields, [("cv", "<img src=x>.html", b"<script>")]), content_type=MULTIPART, user_agent=MARKUP
    )
    postfach.run()
    admin.post(WELCOME, subject=MARKUP, html=MARKUP, based_on="0-inherited")
    admin.post("/admin/templates/_other/words", language="en", key="a", text=MARKUP)
    pages = [
        "",
        "/inbox",
        f"/inbox/{submission}",
        "/spam",
        "/templates/welcome/html",
        "/templates/welcome/history",
        "/templates/_other",
        "/templates/_other/history",
    ]
    for answer in (
        *(admin.get(f"/admin{page}") for page in pages),
        admin.post(f"{WELCOME}/preview", subject=MARKUP, html=MARKUP),
    ):
        assert "&lt;img src=x&gt;" in answer.text
        assert "<img" not in answer.text
    assert answer.headers["Content-Security-Policy"].startswith("sandbox;")
    file = admin.get(f"/admin/inbox/{submission}/files/0").download()
    assert file.body == b"<script>"
    assert file.headers["Content-Type"] == "application/octet-stream"
    assert file.headers["Content-Disposition"].startswith("attachment;")


def test_codes_and_login_links_appear_nowhere(postfach, admin):
    event = postfach.send("login.code_issued", {"code": "QX7-4ZK", "location": "Köln"})
    postfach.prepare()
    answers = [
        admin.get(f"/admin/{page}") for page in ("mails", f"mails/{postfach.mails()[0]['id']}", f"inbox/{event}")
    ]
    answers.append(admin.post("/admin/privacy/export", email=VISITOR))
    assert [answer.status for answer in answers] == [200, 200, 404, 200]
    assert not any(secret in answer.text for answer in answers for secret in ("QX7-4ZK", "Köln"))


def test_an_error_shows_its_line_in_the_editors_language_and_keeps_what_was_typed(postfach):
    answer = Person.invited(postfach, "designer", language="de").post(
        WELCOME, subject="Mine", html="<p>\r\n{{ nmae }}", based_on="0-inherited"
    )
    page = html.unescape(answer.text)
    assert answer.status == 422
    assert all(
        text in page
        for text in ("Zeile 2", "Die Variable 'nmae' gibt es nicht", "<p>\n{{ nmae }}</textarea>", 'value="Mine"')
    )


def test_two_people_saving_at_once_do_not_overwrite_each_other_silently(postfach, admin):
    editor = Person.invited(postfach, "designer")
    based_on = field(admin.get(f"{WELCOME}/html").text, "based_on")
    assert editor.post(WELCOME, subject="Theirs", html="x", based_on=based_on).status == 303
    refused = admin.post(WELCOME, subject="Mine", html="x", based_on=based_on)
    assert refused.status == 409
    assert field(refused.text, "subject") == "Mine"
    assert "<del>-Theirs</del>" in refused.text
    assert admin.post(f"{WELCOME}/reset", based_on=based_on).status == 409
    assert admin.post(WELCOME, subject="Mine", html="x", based_on=field(refused.text, "based_on")).status == 303
    history = postfach.cli("templates", "history", "acme", "welcome")
    assert [(one["subject"], one["author"]) for one in history] == [("Mine", admin.email), ("Theirs", editor.email)]


@pytest.mark.parametrize("scope", ["system", "acme", "acme/www"])
def test_a_test_mail_goes_to_oneself_and_saves_nothing(postfach, scope):
    person = Person.invited(postfach, "designer", scope)
    answer = person.post(
        "/admin/templates/offer/preview", test="yes", subject="Draft", html="<p>{{ item.name }}</p>", to=VISITOR
    )
    (mail,) = postfach.run()
    assert mail.to == person.email
    assert mail.subject == "[Test] Draft"
    assert mail.text[:11] == "[item.name]"
    assert "on its way" in answer.text
    assert postfach.cli("templates", "history", scope, "offer") == []


def test_the_overview_shows_what_needs_attention_and_the_forms_page_each_snippet(postfach, admin):
    assert "Nothing needs" in admin.get("/admin").text
    postfach.configure(required=["phone"], uploads=True)
    postfach.ses.script = [None, ses.REJECT, ses.PAUSED]
    for number in range(3):
        postfach.submit({"phone": number})
    postfach.bounce(postfach.run()[0])
    postfach.post({"phone": 1}, origin="https://example.com")
    page = html.unescape(admin.get("/admin").text)
    assert re.findall(r"<strong>(\d)</strong> (\w+)", page) == [("1", "failed"), ("1", "held"), ("1", "bounced")]
    assert "sent from a website that is not allowed" in page
    page = html.unescape(admin.get("/admin/forms").text)
    assert (
        'example.net/f/contact" method="post" accept-charset="UTF-8" lang="en" enctype="multipart/form-data">' in page
    )
    assert 'hidden style="display: none !important">' in page
    assert '<input name="phone" required>' in page


def test_the_export_is_the_command_lines(postfach, admin):
    postfach.submit({"a": "=1"})
    postfach.submit({"b": "Köln"})
    assert admin.post("/admin/export", delimiter=";").text == postfach.printed(
        "submissions", "export", "acme", "--delimiter", ";"
    )


def test_both_languages_have_every_text():
    def placeholders(language):
        return {key: set(re.findall(r"\{(\w+)", text)) for key, text in texts.of(language).items()}

    groups = {
        "status": [*Status, *Delivery],
        "verdict": Verdict,
        "withheld": SpamReason,
        "template": BUILT_IN,
        "purpose": BUILT_IN,
        "setting": config.KINDS,
        "audit": Action,
    }
    needed = {f"{group}.{name}" for group, names in groups.items() for name in names}
    assert placeholders("de") == placeholders("en")
    assert needed <= texts.of("en").keys()


def test_the_snippet_loads_the_script_and_asks_for_a_required_file_as_a_file(postfach, admin):
    postfach.configure(required=["profile", "your_cv[]", "Zeugnisse", "datenschutz"], uploads=True, captcha=True)
    page = html.unescape(admin.get("/admin/forms").text)
    assert '<script src="https://forms.example.net/form.js" defer></script>' in page
    assert re.findall(r'name="(\w+)" required type="file"', page) == ["your_cv", "Zeugnisse"]
    assert '<input name="profile" required>' in page
    assert '<input name="datenschutz" required type="checkbox">' in page
    assert "altcha" not in page
    assert "Keep the enctype." in page
    assert "<small>Up to 25 MB together. <noscript>Without JavaScript, up to 4 MB.</noscript></small>" in page


def test_the_snippet_has_one_field_for_each_usual_one_under_its_required_name(postfach, admin):
    postfach.configure(required=["your-name", "your-email", "your-message"])
    page = html.unescape(admin.get("/admin/forms").text)
    snippet = re.search(r'(?s)/f/contact".*?</form>', page)[0]
    assert re.findall(r'<(\w+) name="([\w-]+)" required', snippet) == [
        ("input", "your-name"),
        ("input", "your-email"),
        ("textarea", "your-message"),
    ]
    assert snippet.count("<label>") == 3


def test_a_day_is_each_rows_own_in_the_list_and_the_export(postfach):
    # 00:30 on 7 March in Berlin, and still the 6th for the other tenant.
    postfach.clock.sleep(14.5 * 3600)
    berlin, utc = postfach.submit(), postfach.submit(form="other")
    admin = Person.invited(postfach, scope="system")
    for days, expected in (("since=2041-03-07&until=9999-12-31", berlin), ("since=0001-01-01&until=2041-03-06", utc)):
        assert listed(admin.get(f"/admin/inbox?{days}")) == [expected]
        assert re.findall(r'\n"(\w{26})"', admin.post(f"/admin/export?{days}").text) == [expected]


def test_a_page_of_a_form_leads_up_as_far_as_the_person_may_go(postfach):
    def trail(scope):
        page = Person.invited(postfach, scope=scope).get("/admin/settings?scope=acme/www/contact").text
        return re.findall(r">([^<]+)</a>", page.partition('class="trail"')[2].partition("</nav>")[0])

    assert trail("system") == ["All clients", "Acme GmbH", "Acme"]
    assert trail("acme/www") == ["Acme"]


def test_the_snippet_is_in_the_forms_language_requires_its_fields_and_links_to_the_privacy_policy(postfach):
    postfach.configure(locale="de", uploads=True, privacy_url="https://www.example.com/datenschutz")
    page = Person.invited(postfach, "editor").get("/admin/forms").text
    snippet = html.unescape(page.partition('id="snippet-contact">')[2].partition("</pre>")[0])
    wanted = ['lang="de"', 'name="email" required', 'name="message" required', "Zusammen bis zu 25 MB", "enctype muss"]
    assert [text for text in [*wanted, 'href="https://www.example.com/datenschutz"'] if text not in snippet] == []
