"""The settings page of a client, a site and a form."""

import pytest

from postfach.domain.tenancy import config
from postfach.domain.tenancy.actor import OPERATOR
from postfach.operations.tenancy import configuration
from tests.harness.data.example import BROWSER, ORIGIN, OWNER, SHOP
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.harness.users.admin import Person, words

CLIENT, SITE, FORM = (f"/admin/settings?scope={scope}" for scope in ("acme", "acme/www", "acme/www/contact"))


@pytest.fixture
def agency(postfach):
    return Person.invited(postfach, scope="system")


def notified(postfach, **fields):
    before = len(postfach.ses.accepted)
    postfach.submit(fields or None)
    return sorted(mail.to for mail in postfach.run()[before:])


def changes(postfach):
    return [entry["detail"] for entry in postfach.cli("audit", "acme") if entry["who"] != "command line"]


def test_a_changed_recipient_gets_the_next_enquiry_and_the_change_is_logged(postfach):
    admin = Person.invited(postfach)
    assert "Saved." in admin.follow(admin.open(CLIENT).save(notify="a@example.com,\n b@example.com"))
    assert notified(postfach) == ["a@example.com", "b@example.com"]
    assert changes(postfach) == [
        "a@example.com, b@example.com",
        f'notify: ["{OWNER}"] → ["a@example.com", "b@example.com"]',
    ]


@pytest.mark.parametrize("path", [CLIENT, SITE, FORM])
def test_saving_an_untouched_page_changes_nothing(postfach, agency, path):
    routes = [{"field": "topic", "equals": "Jobs", "notify": ["hr@example.com"]}]
    postfach.configure(
        SHOP | {"keep_content": "subject", "retry_seconds": [5, 60], "honeypot_field": "x"},
        routes=routes,
        closes_at="2050-01-31T12:00:00+01:00",
        required=["Ihr Name", "a, b"],
        max_links=0,
        honeypot_field="",
        sender_name=" A ",
    )
    assert "Nothing was changed." in agency.follow(agency.open(path).save())
    assert changes(postfach) == []


def test_the_agency_has_a_field_for_every_setting(agency):
    assert {name[5:] for name in agency.open(SITE).values if name.startswith("seen:")} == set(config.KINDS)


def test_a_setting_shows_where_it_comes_from_and_can_go_back_to_that(postfach):
    admin = Person.invited(postfach)
    assert "Who is notified From Acme GmbH" in words(admin.get(FORM))
    page = admin.follow(admin.open(FORM).save(notify="a@example.com"))
    assert "Who is notified Set here" in page
    assert f"Go back to the inherited value: {OWNER}" in page
    assert "These have their own: contact" in words(admin.get(CLIENT))
    admin.open(FORM).save(**{"inherit:notify": "on"})
    assert notified(postfach) == [OWNER]


def test_routes_are_rows(postfach):
    admin = Person.invited(postfach)
    admin.open(FORM).save(**{"routes:0:field": "topic", "routes:0:equals": "Jobs", "routes:0:notify": "hr@example.com"})
    assert notified(postfach, topic="Jobs") == ["hr@example.com"]
    admin.open(FORM).save(**{"routes:0:field": "", "routes:0:equals": "", "routes:0:notify": ""})
    assert notified(postfach, topic="Jobs", again="x") == [OWNER]


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ({"notify": "office@"}, "Enter up to 20 addresses"),
        ({"notify": ""}, "nobody to notify"),
        ({"origins": "*.example.com"}, "without a star"),
        ({"retention_days": "a month"}, "Enter a whole number"),
        ({"color": "red; x"}, "Write a colour"),
        ({"logo_url": "javascript:x"}, "begins with https://"),
        ({"routes:0:field": "topic"}, "Each row needs"),
        ({"closes_at": "soon"}, "Enter a date and a time"),
    ],
)
def test_a_mistake_is_named_nothing_is_saved_and_nothing_typed_is_lost(postfach, agency, typed, advice):
    form = agency.open(CLIENT)
    answer = form.save(name="Acme <AG>", **typed)
    assert answer.status == 422
    assert advice in words(answer)
    assert form.values.items() >= (typed | {"name": "Acme <AG>"}).items()
    assert changes(postfach) == []


def test_whoever_changes_a_setting_second_is_shown_the_first_value_and_may_then_replace_it(postfach, agency):
    first, second = Person.invited(postfach).open(CLIENT), agency.open(CLIENT)
    first.save(notify="first@example.com")
    answer = second.save(notify="second@example.com")
    assert answer.status == 409
    assert "Someone else has just changed this to: first@example.com" in words(answer)
    assert notified(postfach) == ["first@example.com"]
    assert second.save().status == 303
    assert notified(postfach) == ["second@example.com"]


def test_two_peoples_changes_to_different_settings_both_hold_even_at_the_same_moment(postfach, agency):
    first, second = Person.invited(postfach).open(CLIENT), agency.open(FORM)
    postfach.fail(calling("TransactWriteItems", "admin"), lambda: postfach.configure({"color": "#112233"}))
    second.save(thank_you_url=f"{ORIGIN}/thanks")
    first.save(notify="first@example.com")
    stored = agency.open(FORM).values
    assert stored["color"] == "#112233"
    assert stored["notify"] == "first@example.com"
    assert stored["thank_you_url"] == f"{ORIGIN}/thanks"


@pytest.mark.parametrize(
    "typed",
    [
        {"origins": "https://a.example"},
        {"keep_content": "true"},
        {"retention_days": "999"},
        {"sender": "a@example.org"},
    ],
)
def test_a_clients_admin_cannot_change_what_is_the_agencys_even_by_a_made_up_post(postfach, agency, typed):
    admin, (key,) = Person.invited(postfach), typed
    assert key not in admin.open(SITE).values
    assert admin.open(SITE).save(**typed, **{f"seen:{key}": agency.open(SITE).values[f"seen:{key}"]}).status == 403
    assert changes(postfach) == []


def test_another_clients_sender_domain_is_refused_without_naming_that_client(postfach, agency):
    postfach.configure(SHOP)
    answer = agency.open("/admin/settings?scope=other").save(sender_domains="shop.example.com")
    assert "Another client sends from this domain" in words(answer)


def test_a_form_is_switched_off_here_and_the_page_prints_the_command_that_deletes_it(postfach, agency):
    assert "forms delete acme/www/contact" in agency.follow(agency.open(FORM).save(active="false"))
    assert postfach.post({"message": "Hello"}).status != 200


def test_a_refused_website_leads_to_its_setting_and_is_not_filled_in(postfach, agency):
    postfach.post({"message": "Hello"}, origin="https://neu.example.com", **BROWSER)
    page = agency.get("/admin/overview?scope=acme").text
    assert "/admin/settings?scope=acme/www&amp;show=origins#origins" in page
    assert "show=spam&amp;form=contact" in page
    assert agency.open(f"{SITE}&show=origins").values["origins"] == ORIGIN


def test_a_change_to_many_forms_that_is_cut_off_does_not_look_saved_and_can_be_repeated(postfach):
    forms = "".join(f"[tenants.acme.sites.www.forms.z{number:03}]\n" for number in range(110))
    configuration.apply(OPERATOR, config.parse(forms).declarations[2:])
    admin = Person.invited(postfach)
    postfach.fail(calling("TransactWriteItems", "admin"), lambda: None)
    postfach.fail(calling("TransactWriteItems", "admin"), UNREACHABLE)
    assert admin.open(CLIENT).save(notify="new@example.com").status == 500
    assert admin.open(CLIENT).values["notify"] == OWNER
    admin.open(CLIENT).save(notify="new@example.com")
    postfach.submit(form="z109")
    assert notified(postfach) == ["new@example.com"] * 2


def test_the_change_log_names_settings_values_roles_and_webhooks_in_words(postfach, hook):
    admin, receiver = Person.invited(postfach).also("admin", "system"), hook("acme", "--format", "slack")
    admin.open("/admin/settings?scope=acme").save(
        name='A "→" B', send_confirmation="true", notify="a@example.com b@example.com"
    )
    admin.open("/admin/settings?scope=acme").save(name="C", **{"inherit:send_confirmation": "on"})
    log = words(admin.get("/admin/audit?scope=acme"))
    assert 'Name: A "→" B → C' in log
    assert "Who is notified: office@example.com → a@example.com; b@example.com" in log
    assert "Confirm to the visitor: Yes → the inherited value" in log
    assert f"{admin.email} (Admin)" in log
    assert "Slack · 127.0.0.1" in log
    assert receiver.id not in log
