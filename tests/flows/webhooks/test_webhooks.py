"""Calls to webhooks."""

import json
import re
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
import standardwebhooks

from postfach.transport import webhook_client
from tests.harness.data.example import SHOP, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import Crash
from tests.harness.users import anymail
from tests.harness.users.admin import Person

GRACE = "grace@example.org"


def log(postfach, receiver):
    return postfach.cli("webhooks", "log", receiver.id)


def state(postfach):
    return postfach.cli("webhooks", "list")[0]["state"]


def test_a_submission_arrives_signed_at_the_webhooks_whose_scope_holds_it(postfach, hook):
    postfach.clock.time = datetime.now(UTC)
    told = [hook(scope) for scope in ("system", "acme", "acme/www/contact")]
    others = [hook("other"), hook("acme/shop"), hook("acme", "--event", "email.sent")]
    post = postfach.submit([("email", VISITOR), ("ort", "Köln"), ("topic", "a"), ("topic", "b")])
    postfach.run()
    assert [one.calls for one in others] == [[]] * 3
    for receiver in told:
        (call,) = receiver.calls
        body = standardwebhooks.Webhook(receiver.secret).verify(call.body, call.headers)
        assert body["type"] == "submission.created"
        assert body["data"]["id"] == post
        assert body["data"]["fields"] == {"email": VISITOR, "ort": "Köln", "topic": ["a", "b"]}


def test_a_forms_webhook_hears_nothing_of_its_sibling_form(postfach, hook):
    contact, careers = hook("acme/www/contact"), hook("acme/www/careers")
    enquiry, application = postfach.submit(), postfach.submit(form="careers")
    postfach.run()
    assert [call.json["data"]["id"] for call in contact.calls] == [enquiry]
    assert [call.json["data"]["id"] for call in careers.calls] == [application]


def test_spam_is_told_when_it_is_released_and_nothing_twice(postfach, hook):
    postfach.configure(notifications_per_hour=1)
    program, chat = hook("acme"), hook("acme", "--format", "slack")
    posts = [postfach.submit({"a": "b", "_gotcha": "x"}), postfach.submit(), postfach.submit()]
    postfach.run()
    assert len(program.calls) == 2
    assert len(chat.calls) == 1
    for post in posts[::2]:
        postfach.cli("submissions", "release", post)
    postfach.wait()
    assert sorted(call.json["data"]["id"] for call in program.calls) == sorted(posts)
    assert len(chat.calls) == 3


def test_a_failure_is_repeated_on_its_schedule_alerts_and_can_be_retried(postfach, hook):
    receiver = hook("acme")
    receiver.answers = [(302, {"Location": "/elsewhere"}), *[500] * 7]
    postfach.submit()
    postfach.run()
    for made, seconds in enumerate((300, 1800, 7200, 18_000, 36_000, 36_000), start=2):
        assert bool(postfach.alerts) == (made > 3)
        postfach.wait(seconds - 1)
        assert len(receiver.calls) == made
        postfach.wait(1)
    (call,) = log(postfach, receiver)
    assert call["status"] == "failed"
    assert len(call["attempts"]) == 8
    assert state(postfach) == "failing"
    assert len(postfach.alerts) == 2
    assert "A webhook's calls fail" in postfach.alerts[0]
    postfach.cli("webhooks", "retry", call["id"])
    postfach.wait()
    assert log(postfach, receiver)[0]["status"] == "sent"
    assert state(postfach) == "active"
    assert len({(one.path, one.headers["webhook-id"], one.body) for one in receiver.calls}) == 1
    shown = [postfach.alerts, postfach.log.getvalue(), call, postfach.cli("webhooks", "list")]
    assert "SECRET-PATH" not in str(shown)
    assert receiver.secret not in str(shown)


def test_a_retry_is_signed_with_its_own_time(postfach, hook):
    # The verifier compares with the real clock, so the last attempt has to fall on the present.
    postfach.clock.time = datetime.now(UTC) - timedelta(hours=1)
    receiver = hook("acme")
    receiver.answers = [500, 500]
    postfach.submit()
    postfach.run()
    postfach.wait(3600)
    *_, retry = receiver.calls
    assert int(retry.headers["webhook-timestamp"]) == int(postfach.clock.seconds())
    assert standardwebhooks.Webhook(receiver.secret).verify(retry.body, retry.headers) == retry.json


def test_retry_after_is_heeded(postfach, hook):
    receiver = hook("acme")
    receiver.answers = [(429, {"Retry-After": "900"}), (503, {"Retry-After": "soon"})]
    postfach.submit()
    postfach.run()
    assert [(postfach.wait(seconds), len(receiver.calls))[1] for seconds in (899, 1, 300)] == [1, 2, 3]


def test_a_410_switches_it_off_and_a_test_on_again(postfach, hook):
    receiver = hook("acme")
    receiver.answers = [410]
    postfach.submit(), postfach.submit()
    postfach.run()
    postfach.submit()
    postfach.run()
    assert len(receiver.calls) == 1
    assert state(postfach) == "disabled"
    assert "switched off" in postfach.alerts[0]
    assert sorted(call["reason"] for call in log(postfach, receiver)) == ["refused", "webhook_off"]
    postfach.cli("webhooks", "test", receiver.id)
    postfach.run()
    assert receiver.calls[-1].json["type"] == "webhook.test"
    assert state(postfach) == "active"


def test_each_time_that_a_webhook_is_switched_off_alerts_and_a_retry_meanwhile_does_not(postfach, hook):
    receiver = hook("acme")
    receiver.answers = [410, 410, 200, 410]
    postfach.submit(), postfach.submit()
    postfach.run()
    (waiting,) = (call for call in log(postfach, receiver) if call["reason"] == "webhook_off")
    for expected in ("disabled", "active"):
        postfach.cli("webhooks", "retry", waiting["id"])
        postfach.wait()
        assert state(postfach) == expected
        assert len(postfach.alerts) == 1
    postfach.submit()
    postfach.run()
    assert ["switched off" in alert for alert in postfach.alerts] == [True, True]


def test_neither_a_dead_stream_nor_a_crash_loses_a_call(postfach, hook):
    receiver = hook("acme")
    postfach.submit()
    postfach.schedule()
    postfach.changes()
    postfach.fail(lambda call: call.function == "webhook" and receiver.calls, Crash())
    with pytest.raises(Crash):
        postfach.wait()
    postfach.wait(120), postfach.wait()
    assert len(receiver.calls) == 2
    assert log(postfach, receiver)[0]["status"] == "sent"


def test_a_waiting_call_ends_with_its_submission_or_its_webhook(postfach, hook):
    kept, removed = hook("acme/www/contact"), hook("other")
    kept.answers, removed.answers = [500] * 2, [500] * 2
    post, _ = postfach.submit(), postfach.submit(form="other")
    postfach.run()
    postfach.cli("submissions", "delete", post)
    postfach.cli("webhooks", "remove", removed.id)
    postfach.wait(400)
    assert len(kept.calls) == 2
    assert len(removed.calls) == 2
    assert log(postfach, kept) == []
    assert postfach.alerts == []


def test_each_tenants_calls_wait_in_a_line_of_their_own(postfach, hook):
    hook("acme/www"), hook("other")
    postfach.submit(), postfach.submit(form="other")
    postfach.run()
    assert {call.parameters["MessageGroupId"] for call in postfach.calls if call.operation == "SendMessage"} == {
        "acme",
        "other",
    }


def test_anymail_understands_what_became_of_each_recipients_copy(postfach, hook):
    postfach.clock.time = datetime.now(UTC)
    postfach.configure(SHOP)
    receiver = hook("acme/www")
    mail = postfach.compose(
        cc=GRACE, headers={"X-Metadata": '{"order": 7}'}, tags=[{"name": "kind", "value": "invoice"}]
    )
    copies = {copy.to: copy for copy in postfach.run()}
    for _ in range(2):
        postfach.report(copies[GRACE], "DeliveryDelay")
        postfach.report(copies[GRACE], "Delivery")
        postfach.bounce(copies[VISITOR])
    postfach.run()
    events = [anymail.tracked(call, receiver.secret) for call in receiver.calls]
    assert sorted((one.recipient, one.event_type, one.reject_reason) for one in events) == [
        (VISITOR, "bounced", "bounced"),
        (VISITOR, "sent", None),
        (GRACE, "deferred", None),
        (GRACE, "delivered", None),
        (GRACE, "sent", None),
    ]
    assert {(one.message_id, one.metadata["order"], one.esp_event["data"]["tags"]["kind"]) for one in events} == {
        (mail, 7, "invoice")
    }
    assert b"PRIVATE" not in b"".join(call.body for call in receiver.calls)
    postfach.cli("privacy", "erase", "acme", GRACE, "--yes")
    assert GRACE not in postfach.dump()
    assert len(log(postfach, receiver)) == 2


def test_a_failed_code_is_told_without_the_code_and_a_forms_mail_is_not(postfach, hook):
    receiver = hook("acme", "--event", "email.failed", "--event", "email.sent")
    postfach.submit()
    postfach.run()
    postfach.ses.script = [ses.REJECT]
    event = postfach.send("login.code_issued", {"code": "QX7-4ZK"})
    postfach.run()
    (call,) = receiver.calls
    data = call.json["data"]
    assert data["email_id"] == event
    assert data["to"] == [VISITOR]
    assert data["failed"] == {"reason": "refused"}
    assert b"QX7" not in call.body


HOSTILE = "@everyone <!channel> <https://evil.example|Click> [Click](https://evil.example) ``` "
HOSTILE += "{{{DATE(2017-02-14T06:00:00Z)}} "


@pytest.mark.parametrize("filler", ["x", '"', "😀", "&", "`", "{"])
def test_a_visitors_text_stays_text_in_a_chat_and_within_its_limits(postfach, hook, filler):
    postfach.configure(locale="de")
    receivers = [hook("acme", "--format", name) for name in ("slack", "teams", "discord")]
    post = postfach.submit({"message": HOSTILE + filler * 9000, "phone": "030 1234", HOSTILE[:80]: "x"})
    postfach.run()
    postfach.submit({f"{n}{filler * 40}": filler * 200 for n in range(40)})
    postfach.run()
    for receiver in receivers:
        assert all(
            words in receiver.calls[0].body.decode() for words in ("Neue Anfrage", "030 1234", f"/admin/inbox/{post}")
        )
    for slack, teams, discord in zip(*(receiver.calls for receiver in receivers), strict=True):
        *typed, _ = [block["text"] for block in slack.json["blocks"]]
        assert all(one["type"] == "plain_text" and "<" not in one["text"] and len(one["text"]) <= 3000 for one in typed)
        card = teams.json["attachments"][0]["content"]
        assert {block["type"] for block in card["body"]} == {"RichTextBlock"}
        assert b"{{" not in teams.body
        assert len(teams.body) < 28_000
        before, _, after = discord.json["content"].split("```")
        assert "evil" not in before + after + slack.json["text"]
        assert len(discord.json["content"].encode()) <= 2000
        assert discord.json["allowed_mentions"] == {"parse": []}
        assert discord.json["flags"] == 4
        assert discord.path[-10:] == "?wait=true"


def test_a_webhook_that_cannot_work_is_refused(postfach, hook):
    receiver = hook("acme")
    for words, cause in [
        (("acme", receiver.url), "calls this URL already"),
        (("nobody", receiver.url), "nobody"),
        (("acme/www/contact", receiver.url, "--event", "email.sent"), "only of submission.created"),
        (("other", receiver.url, "--format", "slack", "--event", "email.sent"), "only of submission.created"),
    ]:
        with pytest.raises(Refused, match=cause):
            postfach.cli("webhooks", "add", *words)
    with pytest.raises(Refused, match="cannot have more"):
        json.dumps([postfach.cli("webhooks", "add", "acme", f"{receiver.url}/{n}") for n in range(15)])


def test_suspected_spam_that_someone_answers_is_told_once(postfach, hook):
    receiver = hook("acme")
    post = postfach.submit({"email": VISITOR, "_gotcha": "x"})
    postfach.run()
    for message in ("Gladly", "As I said"):
        postfach.cli("submissions", "reply", post, "--message", message)
        postfach.run()
        postfach.cli("submissions", "spam", post)
    assert [call.json["data"]["id"] for call in receiver.calls] == [post]


def test_retry_after_holds_the_webhooks_other_calls_too_and_costs_them_no_attempt(postfach, hook):
    receiver = hook("acme")
    receiver.answers = [(429, {"Retry-After": "600"})]
    postfach.submit(), postfach.submit()
    assert [(postfach.wait(seconds), len(receiver.calls))[1] for seconds in (0, 599, 1)] == [1, 1, 3]
    assert sorted(len(call["attempts"]) for call in log(postfach, receiver)) == [1, 2]


def test_a_receiver_that_keeps_timing_out_is_tried_by_one_call_at_a_time(postfach, hook):
    receiver = hook("acme")
    for _ in range(5):
        postfach.submit()
    with mock.patch.object(
        webhook_client, "post", return_value=webhook_client.Response(None, "", timed_out=True)
    ) as post:
        assert [(postfach.wait(seconds), post.call_count)[1] for seconds in (0, 60, 61)] == [2, 2, 3]
    postfach.wait(400)
    assert [call["status"] for call in log(postfach, receiver)] == ["sent"] * 5


def test_an_answer_is_recorded_although_the_schedule_wrote_in_between(postfach, hook):
    receiver = hook("acme")
    postfach.submit()
    postfach.fail(
        lambda call: call.function == "webhook" and receiver.calls,
        lambda: postfach.clock.sleep(50) or postfach.schedule(),
    )
    postfach.run(), postfach.wait(200), postfach.wait(200)
    assert len(receiver.calls) == 1
    assert log(postfach, receiver)[0]["status"] == "sent"


def test_an_agencys_webhook_alerts_once_for_all_clients_and_the_alerts_commands_reach_it(postfach, hook):
    receiver = hook("system")
    receiver.answers = [500] * 8
    postfach.submit(), postfach.submit(form="other")
    postfach.run(), postfach.wait(300), postfach.wait(1800), postfach.wait(1800)
    (alert,) = postfach.alerts
    (command,) = re.findall(r"webhooks log \w+", alert)
    assert [len(call["attempts"]) for call in postfach.cli(*command.split())] == [4, 4]


@pytest.mark.parametrize(("format_", "shown"), [("json", True), ("slack", False)])
def test_only_a_program_is_shown_a_secret(postfach, format_, shown):
    assert (
        "whsec_" in postfach.printed("webhooks", "add", "acme", "http://127.0.0.1:1/", "--format", format_)
    ) == shown


def test_a_custom_template_named_test_is_told_of_and_a_test_mail_is_not(postfach, hook, set_template):
    receiver = hook("acme")
    set_template("acme", "test", "<p>Hello</p>")
    Person.invited(postfach, "designer", "acme").post(
        "/admin/templates/test/preview", test="yes", subject="a", html="b"
    )
    event = postfach.send("mail.requested", {}, template="test")
    assert len(postfach.run()) == 2
    assert [call.json["data"]["email_id"] for call in receiver.calls] == [event]


@pytest.mark.parametrize(("script", "told"), [([], "email.sent"), ([ses.REJECT], "email.failed")])
def test_erasing_someone_whom_a_mail_was_sent_on_to_tells_nothing_again(postfach, hook, script, told):
    receiver, postfach.ses.script = hook("acme"), list(script)
    postfach.send("password.changed", {})
    postfach.run()
    postfach.cli("mails", "retry", postfach.mails()[0]["id"], "--to", GRACE)
    postfach.cli("privacy", "erase", "acme", GRACE, "--yes")
    postfach.wait()
    assert [(call.json["type"], call.json["data"]["to"]) for call in receiver.calls] == [(told, [VISITOR])]


def test_the_test_command_waits_for_the_calls_outcome_and_no_longer(postfach, hook):
    receiver, began, looks = hook("acme"), postfach.clock.seconds(), iter(range(99))
    is_looking = lambda call: not call.function and "call#" in str(call.parameters.get("Key"))  # noqa: E731
    postfach.fail(lambda call: is_looking(call) and next(looks) == 2, lambda: postfach.run() and None)
    assert postfach.cli("webhooks", "test", receiver.id)["answer"] == "HTTP 200"
    assert postfach.clock.seconds() - began < 3
