"""`listening`, and what `doctor` and `domains` say of `reply_domain`. The rule is made through the emulator's API."""

import pytest

from postfach.operations.doctor import doctor_ses
from tests.cli.test_doctor import examined
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import answering

DOMAIN = "replies.example.com"


@pytest.fixture
def rules(postfach):
    postfach.redeploy(reply_domain=DOMAIN, reply_rule_set=postfach.name)
    postfach.ses.identities["example.com"] = {"VerifiedForSendingStatus": True}
    client = postfach.wiring.clients.create("ses")
    client.create_receipt_rule_set(RuleSetName=postfach.name)
    for name, recipient, bucket in (("theirs", "info", "other"), ("ours", "reply", postfach.environment.bucket)):
        rule = {"Name": name, "Enabled": True, "Recipients": [f"{recipient}@{DOMAIN}"]}
        client.create_receipt_rule(
            RuleSetName=postfach.name, Rule=rule | {"Actions": [{"S3Action": {"BucketName": bucket}}]}
        )

    def update(call, **_):
        """The emulator does not know this call."""
        if call.operation == "UpdateReceiptRule":
            client.delete_receipt_rule(RuleSetName=postfach.name, RuleName=call.parameters["Rule"]["Name"])
            client.create_receipt_rule(**call.parameters)
            return answering(200, {})
        return None

    postfach.interceptors.append(update)
    yield client
    client.set_active_receipt_rule_set()


def test_the_rule_is_switched_on_and_off_and_no_other(postfach, rules):
    assert "listening on" in examined(postfach)["reply rule"]["fix"]
    assert postfach.cli("listening", "on")["is_listening"]
    assert examined(postfach).keys().isdisjoint({"reply rule", "reply domain", "reply region"})
    assert not postfach.cli("listening", "off")["is_listening"]
    active = rules.describe_active_receipt_rule_set()["Rules"]
    assert {rule["Name"]: (rule["Enabled"], len(rule["Actions"])) for rule in active} == {
        "theirs": (True, 1),
        "ours": (False, 1),
    }
    assert "switched off" in examined(postfach)["reply rule"]["text"]


def test_another_active_rule_set_is_never_replaced(postfach, rules):
    rules.create_receipt_rule_set(RuleSetName="workmail")
    rules.set_active_receipt_rule_set(RuleSetName="workmail")
    assert 'reply_rule_set = "workmail"' in examined(postfach)["reply rule"]["fix"]
    with pytest.raises(Refused, match="Another rule set"):
        postfach.cli("listening", "on")
    assert rules.describe_active_receipt_rule_set()["Metadata"]["Name"] == "workmail"


def test_the_doctor_names_a_wrong_region_an_unverified_domain_and_a_lost_rule(postfach, rules, monkeypatch):
    postfach.redeploy(reply_domain="replies.example.net")
    found = examined(postfach)
    assert found["reply domain"]["fix"].endswith("domains add replies.example.net")
    assert "is gone" in found["reply rule"]["text"]
    monkeypatch.setattr(doctor_ses, "RECEIVING_REGIONS", ())
    assert "receives no mail" in examined(postfach)["reply region"]["text"]


@pytest.mark.parametrize(("domain", "count"), [(DOMAIN, 1), ("example.com", 1), ("ample.com", 0)])
def test_domains_add_prints_the_mx_record(postfach, domain, count):
    postfach.redeploy(reply_domain=DOMAIN)
    records = [(one["name"], one["type"], one["value"]) for one in postfach.cli("domains", "add", domain)["records"]]
    assert records.count((DOMAIN, "MX", "10 inbound-smtp.eu-central-1.amazonaws.com")) == count
