"""Every page and action, as each role, as another tenant's admin, and logged out."""

import io
import re
import zipfile

import pytest

from functions.admin.routes import ROUTES
from postfach.domain.tenancy.actor import Actor, Grant, Role
from postfach.domain.tenancy.scope import Scope
from tests.harness.data.example import OWNER, SHOP, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.users.admin import Person, field

ANYONE, EDITOR = {"editor", "designer", "inbox", "admin"}, {"editor", "designer", "admin"}
DESIGNER, INBOX, ADMIN = {"designer"}, {"inbox", "admin"}, {"admin"}
# Only the system's admin.
AGENCY = {"agency"}
DRAFT = {"subject": "S", "html": "H"}
WEBHOOK = {"format": "json", "topic": "submission.created"}
COLLEAGUE, BOUNCED = "colleague@example.com", "gone@example.org"
# In an order in which each still finds what it needs.
DOORS = [
    ("GET", "", ANYONE, {}),
    ("GET", "/switch", ANYONE, {}),
    ("GET", "/overview", INBOX, {}),
    ("GET", "/forms", EDITOR, {}),
    ("GET", "/settings", ADMIN, {}),
    ("GET", "/people", ADMIN, {}),
    ("GET", "/webhooks", ADMIN, {}),
    ("GET", "/webhooks/{webhook}", ADMIN, {}),
    ("GET", "/suppressions", ADMIN, {}),
    ("GET", "/audit", ADMIN, {}),
    ("GET", "/clients", AGENCY, {}),
    ("GET", "/clients/new", AGENCY, {}),
    ("GET", "/api-keys", AGENCY, {}),
    ("GET", "/usage", AGENCY, {}),
    ("POST", "/usage", AGENCY, {}),
    ("GET", "/domains", AGENCY, {}),
    ("GET", "/domains/example.org", AGENCY, {}),
    ("GET", "/inbox", INBOX, {}),
    ("GET", "/inbox/{submission}", INBOX, {}),
    ("GET", "/inbox/{submission}/files/0", INBOX, {}),
    ("GET", "/blocks", INBOX, {}),
    ("GET", "/mails", INBOX, {}),
    ("GET", "/mails/{mail}", INBOX, {}),
    ("GET", "/mails/{mail}/content", INBOX, {}),
    ("GET", "/spam", INBOX, {}),
    ("GET", "/templates", EDITOR, {}),
    ("GET", "/templates/welcome", EDITOR, {}),
    ("GET", "/templates/welcome/html", DESIGNER, {}),
    ("GET", "/templates/welcome/history", EDITOR, {}),
    ("GET", "/templates/_other", EDITOR, {}),
    ("GET", "/privacy", ADMIN, {}),
    ("POST", "/clients/new", AGENCY, {"name": "Neu", "website": "neu.example", "notify": OWNER, "locale": "de"}),
    ("POST", "/forms", AGENCY, {"site": "acme/www", "name": "Jobs"}),
    ("POST", "/forms/site", AGENCY, {"name": "Blog", "website": "blog.example"}),
    ("POST", "/forms/test", ADMIN, {"form": "contact"}),
    ("POST", "/forms/check", ADMIN, {"form": "contact"}),
    ("POST", "/settings", ADMIN, {}),
    ("POST", "/settings/retention", AGENCY, {}),
    ("POST", "/overview/resume", AGENCY, {"site": "acme/www", "stream": "replies"}),
    ("POST", "/overview/deliver", INBOX, {}),
    ("POST", "/overview/notify", INBOX, {}),
    ("POST", "/people", ADMIN, {"email": "new@example.com", "within": "acme/www", "role": "inbox"}),
    ("POST", "/people/reset", AGENCY, {"member": COLLEAGUE}),
    ("POST", "/people/role", ADMIN, {"member": COLLEAGUE, "within": "acme/www", "was": "inbox", "role": "editor"}),
    ("POST", "/people/remove", ADMIN, {"member": COLLEAGUE, "within": "acme/www", "was": "editor"}),
    ("POST", "/webhooks", ADMIN, {"within": "acme/www", "url": "https://crm.example/", **WEBHOOK}),
    ("POST", "/webhooks/{webhook}/test", ADMIN, {}),
    ("POST", "/webhooks/{webhook}/retry", ADMIN, {"call": "{call}"}),
    ("POST", "/webhooks/{webhook}/remove", ADMIN, {}),
    ("POST", "/api-keys", AGENCY, {"site": "acme/www", "can": "send"}),
    ("POST", "/api-keys/revoke", AGENCY, {"id": "{key}"}),
    ("POST", "/api-keys/cancel", AGENCY, {"id": "{key}"}),
    ("POST", "/domains", AGENCY, {"domain": "example.org"}),
    ("POST", "/suppressions", ADMIN, {"address": BOUNCED}),
    ("POST", "/export", INBOX, {}),
    ("POST", "/export/piece", INBOX, {}),
    ("POST", "/export/workbook", INBOX, {}),
    ("POST", "/mails/{mail}/retry", INBOX, {}),
    ("POST", "/inbox/{submission}/retry", INBOX, {"mail": "{mail}", "round": 0}),
    ("POST", "/mails/{scheduled}/cancel", ADMIN, {}),
    ("POST", "/inbox/{submission}/reply", INBOX, {"message": "Hello"}),
    *(
        ("POST", "/inbox", INBOX, {"id": "{submission}", "action": name})
        for name in ("done", "reopen", "spam", "release")
    ),
    ("POST", "/inbox/{submission}/block", INBOX, {"kind": "sender"}),
    ("POST", "/blocks/remove", INBOX, {"id": "{block}"}),
    ("POST", "/templates/welcome/preview", DESIGNER, DRAFT),
    ("POST", "/templates/welcome/preview", DESIGNER, DRAFT | {"test": "yes"}),
    ("POST", "/templates/welcome/words/preview", EDITOR, {}),
    ("POST", "/templates/welcome/words", EDITOR, {}),
    ("POST", "/templates/welcome/reset", DESIGNER, {}),
    ("POST", "/templates/_page/restore", EDITOR, {"step": "0"}),
    ("POST", "/templates/welcome", DESIGNER, DRAFT),
    ("POST", "/templates/_other/words", EDITOR, {"language": "en", "key": "a", "text": "b"}),
    ("POST", "/privacy", ADMIN, {"email": VISITOR}),
    ("POST", "/privacy/export", ADMIN, {"email": VISITOR}),
    ("POST", "/blocks", INBOX, {"value": "casino"}),
    ("POST", "/inbox", INBOX, {"id": "{submission}", "action": "delete"}),
    ("POST", "/privacy/erase", ADMIN, {"email": VISITOR}),
]
OPEN = {"/login", "/callback", "/logout", "/goodbye", "/language", "/static/<name>"}


@pytest.fixture
def walk(postfach, set_template, hook):
    """Tries each door, and gives its roles and its answer."""
    postfach.configure(SHOP, uploads=True)
    receiver = hook("acme/www")
    submission = postfach.submit(
        multipart([("email", VISITOR)], [("cv", "a.html", b"<script>")]), content_type=MULTIPART
    )
    postfach.run()
    set_template("acme/www", "welcome", "x")
    # From now on it is read, so opening it changes nothing.
    for step in ("done", "reopen"):
        postfach.cli("submissions", step, submission)
    names = {"submission": submission, "mail": postfach.mails()[0]["id"]}
    postfach.compose(scheduled_at="in 1 day")
    postfach.compose(to=BOUNCED)
    postfach.bounce(postfach.run()[-1])
    postfach.cli("users", "invite", COLLEAGUE, "--scope", "acme/www", "--role", "inbox")
    names["webhook"], names["key"] = receiver.id, postfach.cli("api-keys", "create", "acme/www")["id"]
    names["call"] = postfach.cli("webhooks", "log", receiver.id)[-1]["id"]
    names["scheduled"] = postfach.cli("mails", "list", "acme", "--status", "scheduled")[0]["id"]
    names["block"] = postfach.cli("blocks", "add", "acme/www", "--sender", VISITOR)["id"]

    def doors(person, scope="?scope=acme/www", only=""):
        for method, path, roles, fields in (door for door in DOORS if only in door[1]):
            url = f"/admin{path.format_map(names)}{scope}"
            fields = {name: str(value).format_map(names) for name, value in fields.items()}
            if method == "POST" and path.startswith("/templates"):
                found = re.search("based_on", page := person.get(f"/admin/templates/welcome/html{scope}").text)
                fields = {**fields, "based_on": field(page, "based_on") if found else ""}
            yield method, path, roles, person.get(url) if method == "GET" else person.post(url, **fields)

    return doors


def unzipped(body):
    if not zipfile.is_zipfile(io.BytesIO(body)):
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def shape(path):
    return re.sub(r"<\w+>|\{\w+\}|welcome|_other|_page|example.org|\b0\b", "*", path)


def test_the_table_of_doors_is_complete():
    assert {route.path for route in ROUTES if not route.need} == OPEN
    guarded = {(route.method, shape(route.path)) for route in ROUTES if route.need}
    assert guarded == {(method, shape(path)) for method, path, _, _ in DOORS}


@pytest.mark.parametrize("scope", ["acme", "system"])
@pytest.mark.parametrize("role", Role)
def test_a_route_turns_a_role_away_before_its_operation_has_to(role, scope):
    actor = Actor(COLLEAGUE, (Grant(Scope(scope), role),))
    wanted = {(method, shape(path)) for method, path, roles, _ in DOORS if role in roles or actor.is_system_admin}
    if scope == "system":
        wanted.add(("GET", "/clients"))
    met = [route for route in ROUTES if route.need and route.need.is_met(actor, Scope("acme/www"))]
    assert {(route.method, shape(route.path)) for route in met} == wanted


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("role", sorted(ANYONE | AGENCY))
def test_each_role_opens_its_own_doors_and_no_others(postfach, walk, role, language):
    grant = ("admin", "system") if role in AGENCY else (role, "acme")
    for method, path, roles, answer in walk(Person.invited(postfach, *grant, language=language)):
        assert answer.status in ((200, 303) if role in roles | AGENCY else (403,)), (method, path)
        if "html" in answer.headers.get("Content-Type", ""):
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
            assert f'<html lang="{language}">' in answer.text or path.endswith("/content")


@pytest.mark.parametrize("scope", ["other", "acme/shop"])
def test_another_tenants_or_sites_admin_finds_nothing_even_with_the_right_ids(postfach, walk, scope):
    outsider = Person.invited(postfach, scope=scope)
    before = postfach.items()
    assert {answer.status for *_, answer in walk(outsider)} == {404}
    assert {answer.status for *_, answer in walk(outsider, "?scope=system")} == {404}
    assert {answer.status for *_, answer in walk(outsider, "", only="{")} == {404}
    assert postfach.items() == before
    shown = [path for _, path, _, answer in walk(outsider, "") if VISITOR.encode() in unzipped(answer.body)]
    assert [path for path in shown if "privacy" not in path] == []
    assert outsider.get("/admin/inbox?form=contact").status == 404
    assert [row["inbox_state"] for row in postfach.cli("submissions", "list", "acme/www")] == ["open"]
    assert len(postfach.cli("blocks", "list", "acme/www")) == 1


def test_a_stranger_is_sent_to_the_login_and_can_change_nothing(postfach, walk):
    before = postfach.items()
    for method, path, _, answer in walk(Person(postfach)):
        assert answer.status == (303 if method == "GET" else 403), path
    assert postfach.items() == before


@pytest.mark.parametrize("token", ["", "ü", "of another session"])
def test_a_post_from_another_site_changes_nothing(postfach, walk, token):
    person = Person.invited(postfach)
    person.csrf = Person.invited(postfach).csrf if "session" in token else token
    before = postfach.items()
    assert {answer.status for method, *_, answer in walk(person) if method == "POST"} == {403}
    assert person.post("/admin/logout").status == 403
    assert postfach.items() == before


def test_nonsense_in_a_url_is_no_crash(postfach):
    person = Person.invited(postfach)
    for path in [
        "/inbox/" + "x" * 3000,
        "/inbox?before=%00",
        "/inbox?since=yesterday&email=x",
        "/inbox?until=10000-01-01",
        "/inbox?show=other",
        "/inbox?q=" + "x" * 201,
        "/spam?since=x",
        "/mails/x-y",
        "/templates/a%20b",
        "/templates?new=%3Cb%3E",
        "/templates/_other?language=%3C",
        "?scope=a/b/c/d",
        "/static/other.js",
        "/nowhere",
    ]:
        assert person.get(f"/admin{path}").status in (404, 422), path
