"""`doctor` and `domains`."""

import json

import pytest

from postfach.foundation import topology
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import answering, calling


def examined(postfach, *options):
    try:
        findings = postfach.cli("doctor", *options)
    except Refused as refusal:
        findings = json.loads(refusal.args[1])
    return {one["check"]: one for one in findings if one["level"] != "ok"}


@pytest.fixture
def verified(postfach):
    postfach.ses.identities["example.com"] = {"VerifiedForSendingStatus": True}


def test_a_new_account_s_faults_are_each_named_with_their_cure(postfach):
    postfach.redeploy(stage="prod", send_rate=14)
    postfach.ses.account = {
        "SendingEnabled": True,
        "SendQuota": {"MaxSendRate": 1},
        "DeliveryAttributes": {"SharedPoolDeliveryMode": "GLOBAL"},
    }
    pending = {"Subscriptions": [{"SubscriptionArn": "PendingConfirmation"}]}
    postfach.fail(calling("ListSubscriptionsByTopic"), lambda: answering(200, pending))
    postfach.fail(calling("GetAccountSettings"), lambda: answering(200, {"AccountLimit": {"ConcurrentExecutions": 10}}))
    for state in ("DISABLED", "ENABLED", "ENABLED"):
        postfach.fail(calling("DescribeRule"), lambda state=state: answering(200, {"State": state}))
    cures = {
        "alert subscription": "--authenticate-on-unsubscribe true",
        "handler schedule": "enable-rule --name postfach-prod-handler",
        "Lambda concurrency": "Service Quotas",
        "SES sandbox": "--production-access-enabled",
        "send rate": "send_rate = 1",
        "SES delivery region": "REGIONAL",
        "sender": "postfach --stage prod domains add example.com",
    }
    found = examined(postfach)
    assert found.keys() == cures.keys()
    assert all(cure in found[check]["fix"] for check, cure in cures.items())


def concurrency_finding(postfach, quota, send_rate):
    postfach.redeploy(stage="prod", send_rate=send_rate)
    limits = {"AccountLimit": {"ConcurrentExecutions": quota}}
    postfach.fail(calling("GetAccountSettings"), lambda: answering(200, limits))
    return examined(postfach).get("Lambda concurrency")


def test_a_new_account_s_concurrency_quota_is_a_fault_until_it_is_raised(postfach):
    assert concurrency_finding(postfach, quota=10, send_rate=14)["level"] == "fault"
    assert concurrency_finding(postfach, quota=1000, send_rate=14) is None


def test_the_concurrency_that_is_needed_grows_with_the_send_rate(postfach):
    quota = 2 * topology.background_concurrency(14)
    assert concurrency_finding(postfach, quota, send_rate=14) is None
    assert concurrency_finding(postfach, quota, send_rate=500)["level"] == "fault"


def test_stuck_work_held_mail_and_dead_letters_are_found(postfach, verified):
    assert examined(postfach) == {}
    postfach.submit(form="other")
    postfach.changes()
    postfach.clock.sleep(600)
    postfach.ses.script = [ses.PAUSED]
    postfach.submit()
    postfach.run()
    postfach.resources.sqs.send_message(QueueUrl=postfach.environment.dead_letter_queue, MessageBody="x")
    assert examined(postfach).keys() == {"due work", "sending", "dead-letter queue"}
    postfach.wait()
    assert examined(postfach, "--clear-dead-letters") == {}


@pytest.mark.parametrize(("script", "faults"), [([], set()), ([ses.REJECT], {"mail path"})])
def test_send_proves_the_mail_path_and_the_alert_path(postfach, verified, monkeypatch, script, faults):
    postfach.ses.script = list(script)
    monkeypatch.setattr(postfach.clock, "sleep", lambda _: postfach.run())
    assert examined(postfach, "--send", "me@example.org").keys() == faults
    assert [mail.to for mail in postfach.ses.tries] == ["me@example.org"]
    assert postfach.alerts[0].startswith("The alert path works")


def test_adding_a_domain_prints_its_records_and_can_be_repeated(postfach):
    with pytest.raises(Refused, match="domains add"):
        postfach.cli("domains", "check", "example.org")
    added = postfach.cli("domains", "add", "Example.ORG")
    assert added == postfach.cli("domains", "add", "example.org") == postfach.cli("domains", "check", "example.org")
    assert [(one["name"], one["type"], one["value"]) for one in added["records"][2:]] == [
        ("three._domainkey.example.org", "CNAME", "three.dkim.amazonses.com"),
        ("bounce.example.org", "MX", "10 feedback-smtp.eu-central-1.amazonses.com"),
        ("bounce.example.org", "TXT", "v=spf1 include:amazonses.com ~all"),
        ("_dmarc.example.org", "TXT", "v=DMARC1; p=none"),
    ]
    assert postfach.ses.identities["example.org"]["MailFromAttributes"]["MailFromDomain"] == "bounce.example.org"


@pytest.mark.parametrize(
    ("plan", "text"),
    [("ESSENTIALS", "on the plan ESSENTIALS"), ("NONE", "has no plan"), (None, "does not name a plan")],
)
def test_the_pricing_plan_is_shown(postfach, verified, plan, text):
    postfach.ses.account |= {"PricingAttributes": {"CurrentPlan": plan}} if plan else {}
    printed = postfach.printed("doctor")
    assert text in printed
    assert ("--plan NONE" in printed) == (plan == "ESSENTIALS")


@pytest.mark.parametrize(("signed", "warnings"), [("false", {"unsubscribe link": "warning"}), ("true", {})])
def test_a_subscription_that_any_reader_of_an_alert_can_end_is_noticed(postfach, verified, signed, warnings):
    listed = {"Subscriptions": [{"SubscriptionArn": f"{postfach.environment.alert_topic}:1", "Protocol": "email"}]}
    attributes = {"Attributes": {"ConfirmationWasAuthenticated": signed}}
    postfach.fail(calling("ListSubscriptionsByTopic"), lambda: answering(200, listed))
    postfach.fail(calling("GetSubscriptionAttributes"), lambda: answering(200, attributes))
    assert {check: one["level"] for check, one in examined(postfach).items()} == warnings


def test_a_sender_domain_that_is_left_over_is_named_with_its_setting(postfach):
    postfach.configure({"sender": "post@example.net", "sender_domains": ["shop.example.org"]})
    assert "out of sender_domains" in examined(postfach)["sender domain"]["fix"]
    with pytest.raises(Refused, match=r"To be fixed: sender, sender domain\."):
        postfach.cli("doctor")
    postfach.ses.identities["example.org"] = {"VerifiedForSendingStatus": True}
    assert "sender domain" not in examined(postfach)
