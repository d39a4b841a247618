"""A person with several roles has all of them in each request, and each only in its own scope."""

import re

from tests.harness.users.admin import Person


def menu(person, scope):
    page = person.get(f"/admin?scope={scope}").text.partition("<main")[0]
    return re.findall(r'<a href="/admin/([\w-]+)\?', page)


def test_a_tenants_block_is_removed_by_whichever_role_allows_it(postfach):
    person = Person.invited(postfach, "admin", "acme/www").also("inbox", "acme")
    block = postfach.cli("blocks", "add", "acme", "--word", "casino")["id"]
    assert "The block is removed" in person.follow(person.post("/admin/blocks/remove?scope=acme/www", id=block))
    assert postfach.cli("blocks", "list", "acme") == []


def test_a_block_that_the_person_may_not_remove_is_not_said_to_be_removed(postfach):
    person = Person.invited(postfach, "admin", "acme/www").also("editor", "acme")
    block = postfach.cli("blocks", "add", "acme", "--word", "casino")["id"]
    assert person.post("/admin/blocks/remove?scope=acme/www", id=block).status == 403
    assert len(postfach.cli("blocks", "list", "acme")) == 1


def test_the_menu_has_the_sections_of_all_roles_that_hold_in_a_scope(postfach):
    person = Person.invited(postfach, "editor", "acme").also("inbox", "acme/www")
    assert menu(person, "acme") == ["templates", "forms"]
    assert menu(person, "acme/www") == ["inbox", "overview", "mails", "templates", "forms"]


def test_a_role_in_a_clients_only_site_can_be_switched_to(postfach):
    person = Person.invited(postfach, "editor", "other").also("inbox", "other/www")
    assert '<option value="other/www"' in person.get("/admin?scope=other").text


def test_a_link_without_a_scope_opens_where_the_person_has_the_role(postfach):
    person = Person.invited(postfach, "admin", "acme").also("inbox", "other")
    theirs = postfach.submit(form="other")
    postfach.run()
    for path in (f"inbox/{theirs}", f"mails/{postfach.mails()[0]['id']}"):
        assert '<option value="other" selected' in person.get(f"/admin/{path}").text


def test_a_section_opens_in_a_scope_where_the_person_may_use_it(postfach):
    person = Person.invited(postfach, "editor", "acme").also("inbox", "other")
    assert '<option value="other" selected' in person.get("/admin/inbox").text


def test_being_admin_elsewhere_allows_nothing_more_in_a_scope(postfach):
    person = Person.invited(postfach, "admin", "acme/shop").also("inbox", "acme")
    postfach.cli("users", "invite", "anna@example.com", "--scope", "acme/www", "--role", "inbox")
    there = {"within": "acme/www", "was": "inbox", "role": "admin"}
    assert person.post("/admin/people?scope=acme/shop", email="bob@example.com", **there).status == 403
    assert person.post("/admin/people/role?scope=acme/shop", member="anna@example.com", **there).status == 403
    assert person.post("/admin/people/remove?scope=acme/shop", member="anna@example.com", **there).status == 403
    assert [one["role"] for one in postfach.cli("users", "list", "acme/www")] == ["inbox"]
