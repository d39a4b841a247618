"""A broken form or application is named by the doctor, on the overview and in one alert a day."""

import html
import json

import pytest

from postfach.foundation import topology
from tests.harness.data.example import BROWSER, COMPOSED, ORIGIN, SHOP, VISITOR
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person

NEW = "https://neu.example.com"
DAY = 24 * 3600
CALM = "Nothing needs"


def findings(postfach):
    try:
        found = postfach.cli("doctor")
    except Refused as refusal:
        found = json.loads(refusal.args[1])
    return [one["text"] for one in found if one["check"] == "intake" and one["level"] != "ok"]


def overview(postfach, scope="acme"):
    page = Person.invited(postfach, "inbox", scope).get("/admin/overview").text
    return html.unescape(page.partition("Posts refused this week")[0].partition("The last twelve")[0])


def visit(postfach, fields=None, form="contact", origin=ORIGIN, times=1):
    for _ in range(times):
        postfach.clock.sleep(1)
        answer = postfach.post(fields or {"message": f"At {postfach.clock.now()}"}, form, origin=origin, **BROWSER)
    postfach.run()
    return answer


# How each form is broken, how it is visited, and what is named.
BROKEN = {
    "new domain": ({}, {"origin": NEW}, NEW),
    "renamed field": ({"required": ["Ihr Anliegen"]}, {}, "Ihr Anliegen"),
    "mistyped id": ({}, {"form": "kontakt"}, "kontakt"),
}


@pytest.mark.parametrize(("settings", "how", "cause"), BROKEN.values(), ids=BROKEN)
def test_a_broken_form_is_named_with_its_cause_and_alerted_once(postfach, settings, how, cause):
    postfach.configure(**settings)
    for _ in range(3):
        visit(postfach, **how, times=3)
        postfach.wait(DAY)
    (finding,) = findings(postfach)
    assert cause in finding
    assert cause in overview(postfach)
    assert CALM not in overview(postfach)
    assert CALM in overview(postfach, "other")
    assert CALM in overview(postfach, "acme/shop")
    (alert,) = postfach.alerts
    assert cause.replace(":", "[:]").replace(".", "[.]") in alert


@pytest.mark.parametrize(("settings", "how", "cause"), BROKEN.values(), ids=BROKEN)
def test_it_is_dropped_once_the_form_takes_a_post_again(postfach, settings, how, cause):
    postfach.configure(**settings)
    visit(postfach, **how)
    visit(postfach, {"Ihr Anliegen": "Spam", "_gotcha": "x"})
    visit(postfach, form="orders", origin="https://shop.example.com")
    assert cause in findings(postfach)[0]
    visit(postfach, {"Ihr Anliegen": "Hello"})
    assert findings(postfach) == []
    assert CALM in overview(postfach)


@pytest.mark.parametrize(("settings", "how", "cause"), BROKEN.values(), ids=BROKEN)
def test_one_post_from_the_old_page_does_not_clear_many_refusals(postfach, settings, how, cause):
    postfach.configure(**settings)
    visit(postfach, **how, times=12)
    visit(postfach, {"Ihr Anliegen": "From the old page"})
    assert cause in overview(postfach)
    postfach.clock.sleep(2 * DAY)
    visit(postfach, {"Ihr Anliegen": "Hello"})
    assert findings(postfach) == []


def test_each_refused_visitor_is_counted_at_once_and_a_bot_with_the_next_post(postfach):
    def counted():
        return postfach.cli("stats", "acme")[0]["refused"]["REQUIRED_FIELD_MISSING"]

    postfach.configure(required=["anliegen"])
    visit(postfach, times=12)
    assert counted() == 12
    for number in range(5):
        postfach.post({"n": number})
    postfach.clock.sleep(60)
    visit(postfach, {"anliegen": "Hello"})
    assert counted() == 17


def test_it_is_dropped_without_an_alert_once_the_settings_fit(postfach):
    postfach.configure(required=["anliegen"])
    visit(postfach, times=3)
    visit(postfach, origin=NEW)
    assert len(findings(postfach)) == 2
    postfach.configure(origins=[NEW])
    postfach.wait()
    assert findings(postfach) == postfach.alerts == []


def test_releasing_a_kept_post_does_not_mean_that_the_form_works(postfach):
    visit(postfach, origin=NEW, times=2)
    postfach.cli("submissions", "release", postfach.cli("submissions", "list", "acme")[0]["id"])
    postfach.wait()
    assert len(findings(postfach)) == 1


def test_an_origin_that_keeps_coming_between_good_posts_stays_named_until_it_stops(postfach):
    for _ in range(2):
        visit(postfach, origin=NEW)
        postfach.wait(DAY)
        visit(postfach)
    assert len(findings(postfach)) == len(postfach.alerts) == 1
    postfach.clock.sleep(DAY)
    visit(postfach)
    assert findings(postfach) == []


def test_a_finding_lapses_two_weeks_after_its_last_refusal(postfach):
    visit(postfach, form="gone")
    postfach.clock.sleep(14 * DAY)
    assert findings(postfach) == []


def test_the_script_s_request_for_an_unknown_form_and_a_form_without_a_method_count_too(postfach):
    postfach.request("GET", "/f/kontakt/settings", origin=ORIGIN, **BROWSER)
    postfach.request("GET", "/f/contact?message=Hello", **BROWSER)
    for typed_by_hand in ("/f/careers", "/f/nothing"):
        postfach.request("GET", typed_by_hand, **BROWSER)
    assert len(findings(postfach)) == 2
    assert "method=“post”" in overview(postfach)


def test_a_visitors_slips_are_no_finding_until_nobody_gets_through(postfach):
    visit(postfach, {"email": "nobody"}, times=9)
    assert findings(postfach) == []
    visit(postfach, {"email": "nobody"})
    assert "TYPE_EMAIL for the field email" in findings(postfach)[0]


def test_one_unticked_box_alerts_nobody(postfach):
    postfach.configure(required=["consent"])
    visit(postfach)
    postfach.wait(DAY)
    assert postfach.alerts == []


@pytest.mark.parametrize("headers", [{}, {"user_agent": BROWSER["user_agent"]}, BROWSER | {"user_agent": "node"}])
def test_requests_without_a_browsers_headers_cause_nothing(postfach, headers):
    for form in ("contact", "nowhere"):
        postfach.post({"a": "b"}, form, origin=NEW, **headers)
    postfach.wait()
    assert findings(postfach) == postfach.alerts == []


def test_one_alert_a_day_lists_all_that_is_new(postfach):
    visit(postfach, form="first")
    postfach.wait()
    visit(postfach, form="second")
    visit(postfach, form="third")
    postfach.wait(DAY - 60)
    assert len(postfach.alerts) == 1
    postfach.wait(60)
    assert [name for name in ("first", "second", "third") if name in postfach.alerts[1]] == ["second", "third"]


def test_a_strangers_flood_writes_little_keeps_little_and_crowds_out_no_real_finding(postfach):
    for _ in range(2):
        visit(postfach, origin=NEW)
        postfach.clock.sleep(60)
    postfach.calls.clear()
    for number in range(50):
        hostile = f"https://{number}.example/<b>\x1b[2J run `this` @everyone {'x' * 5000}"
        postfach.post({"_gotcha": "x"}, origin=hostile, **BROWSER)
    assert sum(call.operation == "PutItem" for call in postfach.calls) == 10
    found = findings(postfach)
    assert len(found) == 5
    assert NEW in found[-1]
    postfach.wait()
    assert len(postfach.alerts[0]) < 2000
    assert [text for text in ("://", "<b>", "\x1b", "`this", "@") if text in postfach.alerts[0]] == []


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("/emails", COMPOSED | {"from": "ada@falsch.example.com"}, "falsch.example.com"),
        ("/emails/batch", [COMPOSED, COMPOSED | {"from": "ada@falsch.example.com"}], "falsch.example.com"),
        ("/emails", COMPOSED | {"to": "ada@`secret`"}, "validation_error for the field to"),
        ("/v1/events", {"type": "account.created", "account": 1, "email": VISITOR}, "for the field data"),
    ],
)
def test_a_site_whose_calls_are_refused_is_named_without_anyones_address(postfach, path, body, named):
    postfach.configure(SHOP)
    headers = {"authorization": f"Bearer {postfach.key}", "x_batch_validation": "permissive"}
    for _ in range(3):
        postfach.request("POST", path, json.dumps(body).encode(), **headers)
    postfach.wait()
    (finding,) = findings(postfach)
    assert "acme/www" in finding
    assert named in finding
    assert "application of Acme" in overview(postfach)
    assert "ada@" not in finding + postfach.alerts[0]
    postfach.compose()
    postfach.run()
    assert findings(postfach) == []


def test_a_revoked_key_that_is_still_in_use_is_named_and_a_guessed_one_is_not(postfach):
    key = postfach.cli("api-keys", "create", "acme/www")
    postfach.cli("api-keys", "revoke", key["id"])
    postfach.emails(COMPOSED, key=f"pf_{key['id']}_guessed")
    postfach.emails(path="/unknown", method="GET")
    assert findings(postfach) == []
    postfach.emails(COMPOSED, key=key["key"])
    assert key["id"] in findings(postfach)[0]


def post_for_weeks(postfach, weeks, each_week):
    for _ in range(weeks * each_week):
        postfach.clock.sleep(7 * DAY / each_week)
        postfach.submit()
        postfach.run()


def after_nights(postfach, days):
    postfach.clock.sleep(days * DAY)
    postfach.schedule(topology.CLEANUP)
    postfach.wait(0)
    return findings(postfach)


@pytest.mark.parametrize(("each_week", "still_quiet", "then"), [(7, 13, 1), (1, 40, 16)])
def test_a_form_is_silent_after_two_weeks_in_which_it_would_have_had_eight_posts(
    postfach, each_week, still_quiet, then
):
    post_for_weeks(postfach, 4, each_week)
    assert after_nights(postfach, still_quiet) == []
    assert "acme/www/contact has had no post since 2041-04-03" in after_nights(postfach, then)[0]
    assert "has had no enquiry since" in overview(postfach)
    for _ in range(12):
        assert len(after_nights(postfach, 10)) == 1
    assert len(postfach.alerts) == 1
    visit(postfach)
    assert findings(postfach) == []


def test_a_closed_form_and_a_launchs_tests_are_not_silence(postfach):
    for _ in range(15):
        postfach.submit(form="careers")
    post_for_weeks(postfach, 3, 5)
    postfach.configure(active=False)
    assert after_nights(postfach, 60) == []


def test_a_bots_post_does_not_mean_that_the_website_works(postfach):
    visit(postfach, origin=NEW)
    postfach.clock.sleep(1)
    postfach.submit()
    postfach.run()
    assert len(findings(postfach)) == 1


def test_an_unknown_id_belongs_to_one_tenant_and_no_other_forms_post_drops_it(postfach):
    visit(postfach, form="others", origin=ORIGIN)
    visit(postfach, form="other")
    visit(postfach)
    assert "“others”" in overview(postfach)
    assert CALM in overview(postfach, "other")


def test_junk_ids_neither_crowd_out_a_clients_own_nor_are_alerted_again(postfach):
    for day in range(3):
        for number in [*range(7)] * 2:
            visit(postfach, form=f"junk-{number}", origin="https://stranger.example")
            postfach.clock.sleep(60)
        if day == 0:
            visit(postfach, form="kontakt")
        postfach.wait(DAY)
    assert any("kontakt" in finding for finding in findings(postfach))
    assert max("".join(postfach.alerts).count(f"junk-{number}") for number in range(7)) == 1


def test_calls_that_keep_being_refused_between_good_ones_are_named_and_alerted(postfach):
    for _ in range(3):
        postfach.emails(COMPOSED | {"subject": 7})
        postfach.clock.sleep(1)
        postfach.send("login.code_issued", {"code": "482913"})
        postfach.run()
        postfach.wait(3600)
    assert "for the field subject" in findings(postfach)[0]
    assert len(postfach.alerts) == 1
