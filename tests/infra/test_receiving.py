"""The receipt rule, which the emulator cannot deploy."""

import json

import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from postfach.foundation import topology
from tests.harness.stack.template import alias_of, resources, synthesised

LISTENING = {"reply_domain": "replies.example.org"}


def test_without_reply_domain_the_stack_has_nothing_of_it():
    text = json.dumps(synthesised())
    assert [word for word in ("Receipt", "inbound", topology.INCOMING_PREFIX, "REPLY_") if word in text] == []


def test_the_rule_scans_stores_and_then_calls_the_function():
    template = synthesised(**LISTENING)
    (found,) = resources(template, "SES::ReceiptRule").values()
    rule, alias = found["Rule"], alias_of(template, "inbound")[0]
    assert (rule["Recipients"], rule["Enabled"], rule["ScanEnabled"]) == (["reply@replies.example.org"], True, True)
    storing, calling = rule["Actions"]
    assert storing["S3Action"].keys() == {"BucketName", "ObjectKeyPrefix"}
    assert storing["S3Action"]["ObjectKeyPrefix"] == topology.INCOMING_PREFIX
    assert calling["LambdaAction"] == {"FunctionArn": {"Ref": alias}, "InvocationType": "Event"}
    schedules = [one for one in resources(template, "Events::Rule").values() if alias in json.dumps(one)]
    assert [one["ScheduleExpression"] for one in schedules] == [topology.INBOUND.schedule]
    (bucket,) = resources(template, "S3::Bucket").values()
    expiring = {one["Prefix"]: one["ExpirationInDays"] for one in bucket["LifecycleConfiguration"]["Rules"]}
    assert expiring[topology.INCOMING_PREFIX] == 1


def test_no_rule_set_is_activated_and_an_active_one_cannot_stop_the_stacks_deletion():
    template = synthesised(**LISTENING)
    kinds = {one["Type"]: one for one in template["Resources"].values()}
    assert kinds["AWS::SES::ReceiptRuleSet"]["DeletionPolicy"] == "RetainExceptOnCreate"
    assert "ActiveReceiptRuleSet" not in json.dumps(template)


def test_with_reply_rule_set_the_rule_joins_that_set():
    template = synthesised(**LISTENING, reply_rule_set="workmail")
    assert resources(template, "SES::ReceiptRuleSet") == {}
    assert [one["RuleSetName"] for one in resources(template, "SES::ReceiptRule").values()] == ["workmail"]


@pytest.mark.slow
def test_the_regions_are_those_that_cloudformation_knows():
    for region in (*topology.RECEIVING_REGIONS, "eu-central-2"):
        is_known = "AWS::SES::ReceiptRule" in PROVIDER_SCHEMA_MANAGER.get_resource_types(region)
        assert is_known == (region in topology.RECEIVING_REGIONS), region
