"""The links in a notification and in a spam digest, with which an office needs no login."""

import re

import pytest

from tests.harness.data.example import OWNER, URLENCODED, VISITOR
from tests.harness.users.admin import Person, words

PITCH, MORNING = "PRIVATE " * 30, 22 * 3600


class Link:
    def __init__(self, postfach, path):
        self.postfach, self.path, self.id = postfach, path, path.rpartition("/")[2][:26]

    def open(self):
        return self.postfach.request("GET", self.path)

    def click(self, state):
        """Gives the status of the answer, and the enquiry's state afterwards."""
        answer = self.postfach.request("POST", self.path, f"state={state}".encode(), content_type=URLENCODED)
        self.postfach.wait()
        return answer.status, self.postfach.stored(self.id)["inbox_state"]

    @property
    def buttons(self):
        return re.findall(r'<button[^>]*value="(\w+)"', self.open().text)


def links(postfach, mail):
    return [Link(postfach, path) for path in re.findall(r'/f/contact/mark/[^"]+', mail.html)]


def post(postfach, **fields):
    submission = postfach.submit({"email": VISITOR, "message": PITCH} | fields)
    postfach.run()
    return submission


@pytest.fixture
def link(postfach):
    post(postfach)
    return links(postfach, postfach.ses.accepted[-1])[0]


def test_opening_it_changes_nothing_and_shows_nothing_of_the_enquiry_in_the_owners_language(postfach, link):
    postfach.configure(notify_locale="de")
    before, page = postfach.dump(), link.open()
    assert (postfach.dump(), link.buttons) == (before, ["done", "spam"])
    assert "Erledigt" in page.text
    assert [word for word in (VISITOR, "PRIVATE") if word in page.text] == []


def test_it_undoes_its_own_steps_notifies_nobody_again_and_each_step_is_in_the_history(postfach, link):
    states = ["done", "done", "spam", "open", "spam", "done", "open"]
    assert [link.click(state) for state in states] == [(303, state) for state in states]
    assert len(postfach.ses.accepted) == 1
    page = words(Person.invited(postfach, "inbox").get(f"/admin/inbox/{link.id}"))
    assert (page.count("by a link in a mail"), page.count("Marked as spam by")) == (6, 2)
    assert [week["submissions"] for week in postfach.cli("stats", "acme")] == [1]


def test_its_spam_remembers_the_address_and_not_the_message_until_it_is_taken_back(postfach, link):
    link.click("spam")
    again, alike = post(postfach, message="Again"), post(postfach, email="grace@example.org")
    assert [postfach.stored(one)["spam_reason"] for one in (again, alike)] == ["known", None]
    link.click("open")
    assert postfach.stored(post(postfach, message="Third"))["spam_reason"] is None


@pytest.mark.parametrize("is_clicked_first", [False, True])
@pytest.mark.parametrize(
    ("command", "state"),
    [(["done"], "done"), (["spam"], "spam"), (["reopen"], "open"), (["reply", "--message", "Gladly"], "done")],
)
def test_what_a_login_has_decided_wins(postfach, link, command, state, is_clicked_first):
    if is_clicked_first:
        link.click("done")
    postfach.cli("submissions", command[0], link.id, *command[1:])
    assert [link.click(wanted) for wanted in ("open", "spam", "done")] == [(409, state)] * 3
    assert link.buttons == []
    assert "spam" not in words(link.open()).lower()


def test_what_a_login_has_released_can_be_done_and_is_never_spam_again(postfach, link):
    link.click("spam")
    postfach.cli("submissions", "release", link.id)
    assert [link.click(state) for state in ("spam", "done", "spam")] == [(409, "open"), (303, "done"), (409, "done")]


def test_a_wrong_link_a_wrong_state_and_endless_clicks_change_nothing(postfach, link):
    other = post(postfach, message="Other")
    for path in (link.path[:-1], link.path.replace(link.id, other), "/f/contact/mark/%C3%A4"):
        assert postfach.request("POST", path, b"state=spam", content_type=URLENCODED).status == 404
    assert link.click("gone") == (409, "open")
    assert [link.click(state)[0] for state in ["done", "open"] * 11] == [303] * 20 + [409] * 2
    postfach.cli("submissions", "delete", link.id)
    assert link.open().status == 404


def test_the_digest_says_why_and_its_link_delivers_once(postfach):
    postfach.configure(spam_filter=True, send_confirmation=True)
    posts = post(postfach), post(postfach, email="", message="No address"), post(postfach, _gotcha="x")
    (digest,) = postfach.wait(MORNING)
    assert (digest.text.count("Not sent by a browser"), digest.text.count("A hidden field was filled in")) == (2, 1)
    assert "PRIVATE" not in digest.html
    real, _, marked = sorted(links(postfach, digest), key=lambda one: posts.index(one.id))
    assert "Deliver" in words(real.open())
    assert [real.click("open"), real.click("open")] == [(303, "open")] * 2
    assert "has been delivered" in words(real.open())
    assert [real.click("spam"), real.click("open")] == [(303, "spam"), (303, "open")]
    postfach.cli("submissions", "spam", marked.id)
    assert marked.click("open") == (409, "spam")
    assert sorted(mail.to for mail in postfach.wait()[1:]) == [VISITOR, OWNER]


def test_a_clients_own_template_gets_the_link_also_on_a_confidential_form(postfach, set_template):
    postfach.configure(confidential=True)
    set_template("acme", "contact_notification", '<a href="{{ mark_url }}">Done</a>')
    post(postfach)
    assert links(postfach, postfach.ses.accepted[-1])[0].click("done") == (303, "done")
