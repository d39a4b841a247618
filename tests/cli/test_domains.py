"""A domain on which SES has given up."""

import copy

import pytest

from tests.harness.stack.faults import answering


def given_up(postfach, origin="AWS_SES", dkim="FAILED", mail_from="FAILED"):
    postfach.ses.identities["example.org"] = {
        "VerifiedForSendingStatus": dkim == "SUCCESS",
        "DkimAttributes": {
            "Status": dkim,
            "Tokens": ["one"],
            "SigningAttributesOrigin": origin,
            "CurrentSigningKeyLength": "RSA_1024_BIT",
        },
        "MailFromAttributes": {
            "MailFromDomain": "own.example.org",
            "MailFromDomainStatus": mail_from,
            "BehaviorOnMxFailure": "REJECT_MESSAGE",
        },
    }
    return postfach.ses.identities["example.org"]


@pytest.mark.parametrize("command", ["add", "check"])
def test_mail_from_is_checked_again_and_for_dkim_the_console_is_named(postfach, command):
    identity = given_up(postfach)
    domain = postfach.cli("domains", command, "example.org")
    assert (domain["restarted"], domain["failed"]) == (["MAIL FROM"], ["DKIM"])
    assert [(one["name"], one["status"]) for one in domain["records"][:2]] == [
        ("one._domainkey.example.org", "failed"),
        ("own.example.org", "pending"),
    ]
    assert identity["MailFromAttributes"]["BehaviorOnMxFailure"] == "REJECT_MESSAGE"
    assert "PutEmailIdentityDkimSigningAttributes" not in [call.operation for call in postfach.calls]
    assert "Retry it in the SES console" in postfach.printed("domains", command, "example.org")


def test_a_domain_that_was_verified_by_txt_gets_its_dkim_records(postfach):
    given_up(postfach, mail_from="SUCCESS")["DkimAttributes"] = {"Status": "NOT_STARTED"}
    domain = postfach.cli("domains", "add", "example.org")
    assert [one["status"] for one in domain["records"] if one["purpose"] == "DKIM"] == ["pending"] * 3


def test_the_records_print_although_ses_refuses_to_look_again(postfach):
    given_up(postfach)
    refusal = answering(400, {"Error": {"Code": "BadRequestException", "Message": "No"}})
    postfach.interceptors.append(lambda call, **_: call.operation.startswith("PutEmailIdentity") and refusal)
    domain = postfach.cli("domains", "check", "example.org")
    assert (domain["failed"], len(domain["records"])) == (["DKIM", "MAIL FROM"], 4)


def test_a_failed_mail_from_domain_leaves_working_dkim_alone(postfach):
    identity = given_up(postfach, dkim="SUCCESS")
    assert "was not looking for the MAIL FROM records" in postfach.printed("domains", "check", "example.org")
    assert identity["DkimAttributes"]["Status"] == "SUCCESS"


@pytest.mark.parametrize("origin", ["EXTERNAL", "AWS_SES_EU_WEST_1"])
def test_an_identity_with_keys_from_elsewhere_is_not_switched(postfach, origin):
    identity = given_up(postfach, origin, mail_from="SUCCESS")
    before = copy.deepcopy(identity)
    printed = postfach.printed("domains", "add", "example.org")
    assert identity == before
    assert "Retry it in the SES console" in printed
    assert ("CNAME" in printed) == (origin != "EXTERNAL")


def test_ses_forwards_no_bounce_of_a_domain_that_was_added_and_the_doctor_names_one_that_it_does(postfach):
    postfach.ses.identities["example.com"] = {"VerifiedForSendingStatus": True, "FeedbackForwardingStatus": True}
    assert "SES forwards the bounces of example.com" in postfach.printed("doctor")
    for domain in ("example.com", "example.org"):
        postfach.cli("domains", "add", domain)
        assert postfach.ses.identities[domain]["FeedbackForwardingStatus"] is False
    assert "forwards" not in postfach.printed("doctor")
