"""Working through the inbox."""

import contextlib
import html
import re

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.stack.faults import Crash, calling
from tests.harness.users.admin import Person, words


@pytest.fixture
def admin(postfach):
    return Person.invited(postfach, "inbox")


def listed(answer):
    return re.findall(r'name="id" value="(\w{26})', answer.text)


def link(answer, pattern):
    return html.unescape(re.search(f'(?:href|action)="([^"]*{pattern}[^"]*)"', answer.text)[1])


def submit(postfach, *posts):
    made = [postfach.clock.sleep(1) or postfach.submit(fields) for fields in posts]
    postfach.run()
    return made


def test_the_tabs_show_what_is_open_unread_answered_and_withheld(postfach, admin):
    postfach.configure(notifications_per_hour=2)
    answered, seen, flooded, spam = submit(postfach, {"email": VISITOR}, {"a": "1"}, {"a": "2"}, {"_gotcha": "x"})
    admin.post(f"/admin/inbox/{answered}/reply", message="Gladly")
    admin.get(f"/admin/inbox/{seen}")
    tabs = {show: admin.get(f"/admin/inbox?show={show}") for show in ("", "done", "all", "spam")}
    assert [listed(tab) for tab in tabs.values()] == [[flooded, seen], [answered], [flooded, seen, answered], [spam]]
    assert all("Open <strong>2</strong>" in tab.text for tab in tabs.values())
    assert re.findall(r'(?s)class="unread">.*?value="(\w+)', tabs["all"].text) == [flooded]
    assert tabs[""].text.count("Not notified") == 1
    assert f"Answered by {admin.email}" in tabs["done"].text


def test_opening_a_post_does_not_delay_its_notification(postfach, admin):
    submission = postfach.submit()
    postfach.fail(
        lambda call: call.function == "handler" and call.operation == "TransactWriteItems",
        lambda: admin.get(f"/admin/inbox/{submission}") and None,
    )
    assert [mail.to for mail in postfach.run()] == [OWNER]


def test_several_are_changed_at_once_and_the_list_is_as_it_was(postfach, admin):
    first, second, third, newest = submit(postfach, *({"message": f"Dach {n}"} for n in range(4)))
    place = f"show=all&q=dach&form=contact&before={newest}"
    action = link(admin.get(f"/admin/inbox?{place}"), r"inbox\?scope=acme&amp;show=all[^\"]*before")
    for name, chosen, told, states in [
        ("done", [first, second], "Marked as done: 2", ["open", "done", "done"]),
        ("done", [first, second], "Nothing was changed", ["open", "done", "done"]),
        ("spam", [second, third], "Moved to the spam: 2", ["spam", "spam", "done"]),
        ("spam", [third], "Nothing was changed", ["spam", "spam", "done"]),
        ("release", [third, first], "Released: 1", ["open", "spam", "done"]),
        ("delete", [first], "Deleted: 1", ["open", "spam"]),
        ("delete", [first], "Nothing was changed", ["open", "spam"]),
        ("done", [], "Tick", ["open", "spam"]),
    ]:
        back = admin.post(action, action=name, id=chosen).headers["Location"]
        assert place in back, name
        assert told in admin.get(back).text, name
        assert [row["inbox_state"] for row in postfach.cli("submissions", "list", "acme")[1:]] == states
    page = admin.get(link(admin.get(f"/admin/inbox?{place}"), third))
    assert place in admin.post(link(page, r"inbox\?scope=acme&amp;show"), action="done", id=third).headers["Location"]
    assert len(postfach.wait()) == 4


def test_a_search_shows_its_match_says_how_far_it_has_looked_and_goes_on(postfach, admin, monkeypatch):
    monkeypatch.setattr("functions.admin.paging.MAX_SEARCHED", 2)
    old, *_ = submit(postfach, {"note": "<b>Frau Müller</b>"}, {"a": "1"}, {"a": "2"})
    first = admin.get("/admin/inbox?q=mueller&show=all")
    assert listed(first) == []
    assert "back to 6 Mar 2041, 10:00" in first.text
    second = admin.get(link(first, "before="))
    assert listed(second) == [old]
    assert "&lt;b&gt;Frau <mark>Müller</mark>&lt;/b&gt;" in second.text


@pytest.mark.parametrize(
    ("kind", "ip"), [("sender", "203.0.113.9"), ("domain", "203.0.113.9"), ("network", "198.51.100.23")]
)
def test_spam_and_block_catches_the_next_post_of_this_tenant_alone(postfach, kind, ip):
    admin = Person.invited(postfach, scope="system")
    (submission,) = submit(postfach, {"email": VISITOR})
    admin.post(f"/admin/inbox/{submission}/block", kind=kind)
    for form in ("contact", "other"):
        postfach.submit({"email": VISITOR, "a": "again"}, form, ip=ip)
    postfach.run()
    reasons = {(row["form"], row["spam_reason"]) for row in postfach.cli("submissions", "list", "system")}
    assert reasons == {("contact", "marked"), ("contact", "blocked"), ("other", None)}
    page = admin.get("/admin/blocks")
    assert "<td>1</td>" in page.text
    for _ in range(2):
        assert admin.post("/admin/blocks/remove", id=listed(page)).status == 303
    assert postfach.cli("blocks", "list", "system") == []


def test_a_bad_block_is_explained_and_keeps_what_was_typed(postfach):
    answer = Person.invited(postfach, language="de").post("/admin/blocks", kind="domain", value="kein ort")
    assert answer.status == 422
    assert "keine Domain" in answer.text
    assert 'value="kein ort"' in answer.text


def test_the_spam_analysis_keeps_its_dates_in_its_links(postfach, admin):
    submit(postfach, {"_gotcha": "x"})
    postfach.clock.sleep(24 * 3600)
    today = submit(postfach, {"_gotcha": "y"}, {"a": "b"})
    admin = Person.invited(postfach)
    analysis = admin.get(link(admin.get("/admin/inbox?since=2041-03-07"), "/admin/spam"))
    assert listed(admin.get(link(analysis, "ip_hash="))) == today[::-1]


@pytest.mark.parametrize("domain", ["gmail.com", "t-online.de", "mailbox.org"])
def test_a_public_providers_domain_is_not_offered_for_blocking(postfach, admin, domain):
    (submission,) = submit(postfach, {"email": f"ada@{domain}"})
    page = admin.get(f"/admin/inbox/{submission}").text
    assert re.findall(r'name="kind" value="(\w+)"( data-confirm)?', page) == [
        ("sender", ""),
        ("network", " data-confirm"),
    ]
    assert admin.post(f"/admin/inbox/{submission}/block", kind="domain").status == 422


def test_a_blocked_post_names_its_block_and_a_client_hears_of_the_agencys(postfach, admin):
    block = postfach.cli("blocks", "add", "system", "--word", "casino")["id"]
    postfach.cli("blocks", "add", "system", "--sender", "someone@example.net")
    (submission,) = submit(postfach, {"message": "Our Casino night"})
    assert "“casino”, blocked for the agency" in words(admin.get(f"/admin/inbox/{submission}"))
    assert postfach.stored(submission)["block"]["id"] == block
    page = words(admin.get("/admin/blocks"))
    assert page.endswith("hold here too: 2. An enquiry that one of them catches names it.")
    assert [text for text in ("Nothing is blocked", "someone@") if text in page] == []
    postfach.cli("blocks", "remove", block)
    assert "has been removed since" in words(admin.get(f"/admin/inbox/{submission}"))


def test_a_failed_submission_that_has_a_reply_is_released_with_its_notification_alone(postfach, admin):
    postfach.configure(send_confirmation=True)
    submission = postfach.submit()
    postfach.fail(calling("TransactWriteItems", "handler"), Crash(), times=4)
    for _ in range(5):
        with contextlib.suppress(Crash):
            postfach.clock.sleep(60)
            postfach.schedule()
    assert postfach.stored(submission)["state"] == "failed"
    admin.post(f"/admin/inbox/{submission}/reply", message="Gladly")
    assert "Its mails go out" in postfach.printed("submissions", "release", submission)
    assert sorted(mail.to for mail in postfach.wait()) == [VISITOR, OWNER]
    assert postfach.stored(submission)["state"] == "handled"


def test_the_spam_has_a_count_and_a_search_says_what_it_finds_there(postfach, admin, monkeypatch):
    wanted, *_ = submit(postfach, *({"message": text, "_gotcha": "x"} for text in ("A roof", "Pills", "Casino")))
    assert "Spam 3" in words(admin.get("/admin/inbox"))
    found = admin.get("/admin/inbox?show=all&q=roof")
    assert "Spam 1 Matches in the spam: 1 Nothing matches outside the spam." in words(found)
    assert listed(admin.get(link(found, "show=spam"))) == [wanted]
    assert "Spam 0 Nothing matches." in words(admin.get("/admin/inbox?show=all&q=door"))
    monkeypatch.setattr("functions.admin.pages.inbox._SPAM_SEARCHED", 1)
    assert "Search the older spam too" in words(admin.get("/admin/inbox?show=all&q=roof"))
