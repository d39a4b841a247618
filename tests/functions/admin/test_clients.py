"""The list of clients, a new client, and what each role is shown."""

import re

import pytest

from tests.harness.data.example import OWNER
from tests.harness.servers import ses
from tests.harness.users.admin import Person, words

NEW = {"name": "Bäckerei Müller & Söhne", "website": "baeckerei.example/kontakt", "notify": "chef@example.org"}
CLIENT = "baeckerei-mueller-soehne"


@pytest.fixture
def agency(postfach):
    return Person.invited(postfach, scope="system")


def sections(person, query=""):
    return re.findall(r'href="/admin/([\w-]+)', re.search(r"(?s)<nav.*?</nav>", person.get(f"/admin{query}").text)[0])


def test_the_list_has_each_clients_figures_and_those_in_trouble_first(postfach, agency):
    postfach.submit()
    postfach.submit()
    postfach.run()
    postfach.ses.script = [ses.REJECT]
    postfach.submit(form="other")
    postfach.run()
    assert (
        "other Failed mails: 1 Open enquiries 1 Last enquiry 6 Mar 2041 Mails this month 0 "
        "Acme GmbH Open enquiries 2 Last enquiry 6 Mar 2041 Mails this month 2"
    ) in words(agency.get("/admin"))


@pytest.mark.parametrize("search", ["GMBH", "www.example.com", "office@", "Shop"])
def test_a_client_is_found_by_a_name_a_website_or_an_address(agency, search):
    page = words(agency.get(f"/admin/clients?q={search}"))
    assert "Acme GmbH" in page
    assert "other" not in page


def test_an_empty_deployment_leads_to_a_first_client_whose_form_works(empty):
    postfach = empty()
    agency = Person.invited(postfach, scope="system")
    assert "Set up your first client" in words(agency.get("/admin"))
    page = agency.follow(agency.open("/admin/clients/new").save(**NEW, locale="de", timezone="Europe/Berlin"))
    assert f"/f/{CLIENT}-contact" in page
    for origin in ("https://baeckerei.example", "https://www.baeckerei.example"):
        postfach.submit(form=f"{CLIENT}-contact", origin=origin, sec_fetch_mode="navigate")
    assert postfach.post({"a": "b"}, f"{CLIENT}-contact", origin="https://a.example").status == 403
    agency.post(f"/admin/forms/test?scope={CLIENT}", form=f"{CLIENT}-contact")
    mails = postfach.run()
    assert [mail.to for mail in mails] == ["chef@example.org"] * 3
    assert all("Kontakt" in mail.text for mail in mails)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ({"name": " "}, "Please fill this in."),
        ({"name": "acme gmbh"}, "There is a client with this name already."),
        ({"website": "my site"}, "Write a website like"),
        ({"website": ""}, "Write a website like"),
        ({"notify": "chef"}, "Enter up to 20 addresses"),
    ],
)
def test_a_new_client_with_a_mistake_is_not_created_and_keeps_what_was_typed(postfach, agency, typed, advice):
    form, before = agency.open("/admin/clients/new"), postfach.items()
    assert advice in words(form.save(**NEW | typed))
    assert form.values.items() >= (NEW | typed).items()
    assert postfach.items() == before


@pytest.mark.parametrize(("name", "scope"), [("System", "system-2"), ("Acme", "acme-2"), ("東京", "client")])
def test_a_new_client_gets_an_id_that_is_free(agency, name, scope):
    assert f"scope={scope}&" in agency.open("/admin/clients/new").save(**NEW | {"name": name}).headers["Location"]


def test_a_further_site_and_form_inherit_the_clients_recipients(postfach, agency):
    agency.post("/admin/forms/site?scope=acme", name="Blog", website="blog.example.com")
    agency.post("/admin/forms?scope=acme", site="acme/blog", name="Leserbrief")
    postfach.submit(form="acme-leserbrief", origin="https://blog.example.com")
    (mail,) = postfach.run()
    assert "Leserbrief" in mail.text
    assert "This name is taken." in words(agency.post("/admin/forms?scope=acme", site="acme/blog", name="Leserbrief"))


def test_each_role_starts_where_it_works_and_sees_only_its_sections(postfach):
    assert sections(Person.invited(postfach, "inbox")) == ["inbox", "overview", "mails"]
    assert words(Person.invited(postfach, "inbox").get("/admin")).startswith("Inbox")
    assert "inbox" not in sections(Person.invited(postfach, "editor"))
    assert not {"clients", "api-keys", "domains"} & {*sections(Person.invited(postfach))}


def test_login_mails_are_offered_only_to_a_client_with_a_key(postfach):
    editor = Person.invited(postfach, "editor")
    assert "two_factor_code" not in editor.get("/admin/templates").text
    postfach.cli("api-keys", "create", "acme/www")
    assert "two_factor_code" in editor.get("/admin/templates").text


@pytest.mark.parametrize("typed", ["teeshop.co.uk", "www.teeshop.co.uk", "https://teeshop.co.uk/kontakt"])
def test_a_new_clients_website_posts_with_and_without_www(postfach, agency, typed):
    agency.open("/admin/clients/new").save(name="Tee", website=typed, notify=OWNER)
    hosts = ["teeshop.co.uk", "www.teeshop.co.uk", "co.uk"]
    answers = [postfach.post({"message": host}, "tee-contact", origin=f"https://{host}") for host in hosts]
    assert [answer.status for answer in answers] == [200, 200, 403]


@pytest.mark.parametrize(
    ("locale", "chosen", "zone"),
    [
        ("de", "", "Europe/Berlin"),
        ("fr", "", "Europe/Paris"),
        ("en", "", "UTC"),
        ("de", "Europe/Vienna", "Europe/Vienna"),
    ],
)
def test_a_new_client_has_the_chosen_time_zone_or_that_of_its_language(agency, locale, chosen, zone):
    agency.open("/admin/clients/new").save(**NEW, locale=locale, timezone=chosen)
    assert agency.open(f"/admin/settings?scope={CLIENT}").values["timezone"] == zone


def test_a_time_names_its_zone_unless_that_is_the_clients(postfach, agency):
    def times(path):
        return re.findall(r"\d\d:\d\d(?: [A-Z]{3}\b)?", words(agency.get(f"/admin/{path}")))

    postfach.submit()
    postfach.submit(form="other")
    assert times("inbox?scope=acme") == ["10:00"]
    assert times("inbox?scope=other") == ["09:00 UTC"]
    assert sorted(times("inbox?scope=system")) == ["09:00 UTC", "10:00 CET"]
    assert set(times("audit?scope=system")) == {"09:00 UTC"}
    postfach.configure(timezone="Asia/Tokyo")
    postfach.submit()
    assert "18:00 JST" in times("inbox?scope=acme")
