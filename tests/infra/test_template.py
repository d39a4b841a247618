"""What the emulator cannot show, held against the synthesised template."""

import json

import cfnlint.api
import pytest
from botocore.exceptions import ClientError
from botocore.session import Session

from postfach.foundation import topology
from postfach.local.resources import table_definition
from postfach.project import config_file
from tests.harness.stack.deployment import Call
from tests.harness.stack.template import alias_of, denied, function_named, grants, resources, synthesised

EVERYTHING = {
    "api_domain": "forms.example.org",
    "certificate_arn": "arn:aws:acm:eu-central-1:123456789012:certificate/1",
    "smtp_secret": "smtp-login",
    "redirect_all_to": "staging@example.org",
    "reply_domain": "replies.example.org",
}


def only(kind):
    (found,) = resources(synthesised(), kind).values()
    return found


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, EVERYTHING], ids=["default", "every option"])
def test_cdk_nag_and_cfn_lint_pass(settings):
    found = cfnlint.api.lint(json.dumps(synthesised(**settings)), regions=["eu-central-1"])
    # W3005: CDK always adds a function's dependency on its role, which the reference implies.
    assert [str(match) for match in found if match.rule.id != "W3005"] == []


def test_the_local_table_is_the_deployed_one():
    table, local = only("DynamoDB::Table"), table_definition()
    for key in ("KeySchema", "GlobalSecondaryIndexes", "BillingMode", "AttributeDefinitions"):
        assert table[key] == local[key]
    assert table["StreamSpecification"]["StreamViewType"] == local["StreamSpecification"]["StreamViewType"]


def test_the_data_outlives_the_stack():
    (table,) = (one for one in synthesised()["Resources"].values() if one["Type"] == "AWS::DynamoDB::Table")
    assert table["DeletionPolicy"] == "Retain"
    assert table["Properties"]["DeletionProtectionEnabled"] is True
    assert table["Properties"]["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
    assert table["Properties"]["TimeToLiveSpecification"] == {"AttributeName": "ttl", "Enabled": True}
    assert all(only("S3::Bucket")["PublicAccessBlockConfiguration"].values())


@pytest.mark.parametrize("function", topology.FUNCTIONS, ids=lambda function: function.name)
def test_each_function_is_triggered_as_the_runner_triggers_it(function):
    template = synthesised()
    (name, _), (_, deployed) = alias_of(template, function.name), function_named(template, function.name)

    def aimed(kind):
        return {key: one for key, one in resources(template, kind).items() if name in json.dumps(one)}

    assert deployed["Handler"] == function.handler
    assert deployed["Timeout"] == function.timeout_seconds
    assert deployed["Runtime"] == "python3.13"
    assert deployed["Architectures"] == ["arm64"]
    assert "ReservedConcurrentExecutions" not in deployed
    assert [rule["ScheduleExpression"] for rule in aimed("Events::Rule").values()] == [function.schedule] * bool(
        function.schedule
    )
    routes = resources(template, "ApiGatewayV2::Route").values()
    served = [
        route["RouteKey"]
        for route in routes
        if any(key in json.dumps(route) for key in aimed("ApiGatewayV2::Integration"))
    ]
    assert sorted(served) == sorted(function.routes)
    streams = [one for one in aimed("Lambda::EventSourceMapping").values() if "StartingPosition" in one]
    wanted = {
        "eventName": ["INSERT"],
        "dynamodb": {"Keys": {"sk": {"S": [{"prefix": one} for one in function.stream_prefixes]}}},
    }
    found = [
        (
            one["StartingPosition"],
            one["MaximumRetryAttempts"],
            json.loads(one["FilterCriteria"]["Filters"][0]["Pattern"]),
        )
        for one in streams
    ]
    assert found == [("TRIM_HORIZON", 0, wanted)] * bool(function.stream_prefixes)


def test_the_queues_redrive_and_their_workers_leave_room_for_the_forms():
    queues = [one for one in resources(synthesised(), "SQS::Queue").values() if "RedrivePolicy" in one]
    assert [(one["VisibilityTimeout"], one["RedrivePolicy"]["maxReceiveCount"]) for one in queues] == [(540, 5)] * 2
    mappings = [
        one for one in resources(synthesised(), "Lambda::EventSourceMapping").values() if "ScalingConfig" in one
    ]
    assert [(one["ScalingConfig"], one.get("FunctionResponseTypes")) for one in mappings] == [
        *[({"MaximumConcurrency": 3}, ["ReportBatchItemFailures"])] * 2,
        ({"MaximumConcurrency": 4}, None),
    ]
    assert not any("MaximumBatchingWindowInSeconds" in one for one in mappings)


def test_the_api_is_throttled_leaves_cors_to_the_forms_and_logs_no_ip():
    stage = only("ApiGatewayV2::Stage")
    assert stage["DefaultRouteSettings"] == {"ThrottlingBurstLimit": 200, "ThrottlingRateLimit": 100}
    assert "identity" not in stage["AccessLogSettings"]["Format"]
    assert "CorsConfiguration" not in only("ApiGatewayV2::Api")
    assert {group["RetentionInDays"] for group in resources(synthesised(), "Logs::LogGroup").values()} == {30}


def test_ses_tracks_neither_opens_nor_clicks():
    events = only("SES::ConfigurationSetEventDestination")["EventDestination"]["MatchingEventTypes"]
    assert events == ["send", "delivery", "deliveryDelay", "bounce", "complaint", "reject"]
    assert only("SES::ConfigurationSet")["VdmOptions"] == {"DashboardOptions": {"EngagementMetrics": "DISABLED"}}


def test_the_accounts_auto_validation_refuses_none_of_our_mail():
    assert only("SES::ConfigurationSet")["SuppressionOptions"] == {
        "SuppressedReasons": ["BOUNCE"],
        "ValidationOptions": {"ConditionThreshold": {"ConditionThresholdEnabled": "DISABLED"}},
    }


def test_the_ten_alarms_can_reach_the_operator():
    alarms = resources(synthesised(), "CloudWatch::Alarm").values()
    assert len(alarms) == 10
    (topic,) = {json.dumps(alarm["AlarmActions"][0]) for alarm in alarms}
    (policy,) = (
        json.dumps(one) for one in resources(synthesised(), "SNS::TopicPolicy").values() if topic in json.dumps(one)
    )
    assert "cloudwatch.amazonaws.com" in policy
    assert not any("KmsMasterKeyId" in one for one in resources(synthesised(), "SNS::Topic").values())


def test_a_gap_in_the_figures_neither_rings_nor_ends_a_reputation_alarm():
    alarms = resources(synthesised(), "CloudWatch::Alarm").values()
    treated = {one["AlarmName"].removeprefix("postfach-prod-"): one["TreatMissingData"] for one in alarms}
    assert {name: how for name, how in treated.items() if how != "notBreaching"} == {
        "bounce-rate": "ignore",
        "complaint-rate": "ignore",
        "handler-stopped": "breaching",
        "preparer-stopped": "breaching",
    }


def test_the_login_is_by_invitation_with_the_code_flow_and_totp():
    pool, client = only("Cognito::UserPool"), only("Cognito::UserPoolClient")
    assert pool["MfaConfiguration"] == "ON"
    assert pool["EnabledMfas"] == ["SOFTWARE_TOKEN_MFA"]
    assert pool["AdminCreateUserConfig"]["AllowAdminCreateUserOnly"]
    assert client["AllowedOAuthFlows"] == ["code"]
    assert only("Cognito::ManagedLoginBranding")["UseCognitoProvidedValues"]


def test_the_pool_s_issuer_is_the_one_that_the_admin_expects():
    variables = function_named(synthesised(), "admin")[1]["Environment"]["Variables"]
    assert only("Cognito::UserPool")["IssuerConfiguration"] == {"Type": "ORIGINAL"}
    assert "https://cognito-idp.eu-central-1.amazonaws.com/" in json.dumps(variables["POSTFACH_LOGIN_ISSUER"])


def test_the_invitation_and_the_reset_mail_are_postfach_s_own_in_both_languages():
    pool = only("Cognito::UserPool")
    invitation, reset = pool["AdminCreateUserConfig"]["InviteMessageTemplate"], pool["VerificationMessageTemplate"]
    for mail, needed in ((invitation, ["{username}", "/admin"]), (reset, ["new Postfach password"])):
        assert mail["EmailSubject"].startswith("Postfach")
        assert all(text in json.dumps(mail["EmailMessage"]) for text in ["{####}", "<p lang=", *needed])
    assert reset["DefaultEmailOption"] == "CONFIRM_WITH_CODE"
    assert pool["AccountRecoverySetting"]["RecoveryMechanisms"] == [{"Name": "verified_email", "Priority": 1}]


def test_a_custom_domain_is_in_every_link():
    template = synthesised(**EVERYTHING)
    assert template["Outputs"]["FormUrl"]["Value"] == "https://forms.example.org/f/"
    assert "https://forms.example.org/admin/callback" in json.dumps(resources(template, "Cognito::UserPoolClient"))


def test_the_public_functions_can_send_nothing_and_no_function_can_scan():
    for function in topology.FUNCTIONS:
        actions = {action for action, _ in grants(synthesised(), function.name)}
        assert not any("*" in action or action == "dynamodb:Scan" for action in actions)
        sending = {action for action in actions if action.startswith(("ses:Send", "sqs:", "sns:"))}
        assert not (function.routes and sending)


def test_only_the_admin_manages_logins_and_senders_and_it_cannot_set_a_password_or_delete_a_sender():
    for function in topology.FUNCTIONS:
        actions = {action for action, _ in grants(synthesised(), function.name)}
        managing = {one for one in actions if one.startswith(("cognito-idp:", "ses:")) and ":Send" not in one}
        assert bool(managing) == (function is topology.ADMIN)
        assert not [one for one in managing if "Password" in one or "DeleteEmailIdentity" in one]


def test_the_check_of_calls_against_roles_bites(postfach):
    environment = postfach.environment
    for call in [
        Call("contact_api", "dynamodb", "Query", {"ExpressionAttributeValues": {":0": {"S": "api-keys"}}}),
        Call("handler", "dynamodb", "Query", {"IndexName": "by_owner"}),
        Call("preparer", "sqs", "GetQueueAttributes", {"QueueUrl": environment.express_queue}),
        Call("contact_api", "s3", "DeleteObject", {"Bucket": environment.bucket, "Key": "a"}),
    ]:
        assert denied(call, environment) == [f"{call.service}:{call.operation}"]


@pytest.mark.usefixtures("resources")
def test_cloudformation_refuses_the_examples_addresses_with_a_sentence():
    cloudformation = Session().create_client("cloudformation")
    rules = synthesised(config_file.read(config_file.EXAMPLE).stages["prod"].sender)["Rules"]
    template = {"Rules": {"OwnAddresses": rules["OwnAddresses"]}, "Resources": {"Any": {"Type": "AWS::SNS::Topic"}}}
    with pytest.raises(ClientError, match="These are the example's addresses"):
        cloudformation.create_stack(StackName="example", TemplateBody=json.dumps(template))
    assert "OwnAddresses" not in synthesised()["Rules"]


def test_the_function_that_calls_strangers_can_send_nothing_else():
    actions = {action for action, _ in grants(synthesised(), "webhook")}
    assert {action.partition(":")[0] for action in actions} == {"dynamodb", "logs", "secretsmanager", "sqs"}
    assert "sqs:SendMessage" not in actions


def test_the_functions_that_start_themselves_are_allowed_to():
    functions = resources(synthesised(), "Lambda::Function").values()
    allowed = {one["FunctionName"] for one in functions if one.get("RecursiveLoop") == "Allow"}
    assert allowed == {"postfach-prod-cleanup", "postfach-prod-dispatcher"}
