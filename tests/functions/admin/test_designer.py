"""Only a designer writes HTML, and only the system's admin makes one."""

import re

import pytest

from tests.harness.users.admin import Person, field, words

ANNA = "anna@example.com"
HISTORY = "/admin/templates/welcome/history"


def roles(postfach):
    return {(user["scope"], user["role"]) for user in postfach.cli("users", "list") if user["email"] == ANNA}


def give(postfach, role, *options, scope="acme"):
    return postfach.cli("users", "invite", ANNA, "--scope", scope, "--role", role, *options)


def html(postfach):
    return postfach.cli("templates", "show", "acme", "welcome")["html"]


def test_a_designer_keeps_another_role_in_the_scope_and_that_one_can_be_replaced(postfach):
    give(postfach, "admin")
    give(postfach, "designer", "--add")
    give(postfach, "inbox", "--add")
    assert roles(postfach) == {("acme", "designer"), ("acme", "inbox")}
    logged = [(entry["action"], entry["detail"]) for entry in postfach.cli("audit", "acme")[:2]]
    assert logged == [("user.change", f"{ANNA} (inbox)"), ("user.invite", f"{ANNA} (designer)")]
    assert give(postfach, "editor")["lost"] == [{"scope": "acme", "role": "designer"}]


def test_one_of_two_roles_in_a_scope_can_be_removed(postfach):
    give(postfach, "inbox")
    give(postfach, "designer", "--add")
    postfach.cli("users", "remove", ANNA, "--scope", "acme", "--role", "designer")
    assert roles(postfach) == {("acme", "inbox")}


def test_a_clients_admin_cannot_make_a_designer(postfach):
    give(postfach, "inbox")
    admin = Person.invited(postfach)
    assert 'value="designer"' not in admin.get("/admin/people").text
    assert admin.post("/admin/people", email=ANNA, role="designer").status == 403
    assert admin.post("/admin/people/role", member=ANNA, was="inbox", role="designer").status == 403
    assert roles(postfach) == {("acme", "inbox")}


def test_the_systems_admin_makes_a_designer_of_a_member(postfach):
    give(postfach, "inbox")
    Person.invited(postfach, scope="system").post("/admin/people?scope=acme", email=ANNA, role="designer")
    assert roles(postfach) == {("acme", "designer"), ("acme", "inbox")}


def test_a_change_of_role_leaves_the_persons_other_roles_alone(postfach):
    for scope, role in [("acme/www", "inbox"), ("acme/shop", "inbox"), ("acme/www", "designer")]:
        give(postfach, role, "--add", scope=scope)
    Person.invited(postfach).post("/admin/people/role", member=ANNA, within="acme/www", was="inbox", role="admin")
    assert roles(postfach) == {("acme/www", "admin"), ("acme/shop", "inbox"), ("acme/www", "designer")}


def test_a_role_that_a_colleague_has_changed_meanwhile_is_left_alone(postfach):
    give(postfach, "editor")
    answer = Person.invited(postfach).post("/admin/people/role", member=ANNA, was="inbox", role="admin")
    assert "changed this person’s roles meanwhile" in words(answer)
    assert roles(postfach) == {("acme", "editor")}


def test_a_sites_designer_cannot_write_the_tenants_html(postfach):
    person = Person.invited(postfach, "designer", "acme/www")
    postfach.cli("users", "invite", person.email, "--scope", "acme", "--role", "admin", "--add")
    assert person.get("/admin/templates/welcome/html?scope=acme/www").status == 200
    assert person.post("/admin/templates/welcome?scope=acme", subject="S", html="H").status == 403


@pytest.mark.parametrize("role", ["editor", "admin"])
def test_whoever_has_only_the_words_is_told_whom_to_ask(postfach, role):
    assert postfach.key
    person = Person.invited(postfach, role)
    page = person.get("/admin/templates/welcome")
    assert "ask your agency" in words(page)
    assert "/html" not in page.text.partition("</main>")[0]
    assert 'name="new"' not in person.get("/admin/templates").text


def test_an_editor_restores_words_but_no_other_html(postfach, set_template):
    set_template("acme", "welcome", "Old {{ t('welcome.title') }}")
    set_template("acme", "welcome", "New {{ t('welcome.title') }}")
    postfach.cli("translations", "set", "acme", "en", "welcome.title", "Hi")
    steps = re.findall('name="step" value="(.*?)"', Person.invited(postfach, "designer").get(HISTORY).text)
    editor = Person.invited(postfach, "editor")
    page = editor.get(HISTORY).text
    assert re.findall('name="step" value="(.*?)"', page) == steps[:1]

    def restore(step):
        return editor.post("/admin/templates/welcome/restore", step=step, based_on=field(page, "based_on"))

    for step in steps[1:]:
        assert "only a designer may" in words(restore(step))
    assert restore(steps[0]).status == 303
    assert html(postfach).startswith("New")
