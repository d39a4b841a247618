"""`selftest`, against a deployment that behaves as AWS is documented to."""

import json
import os
import re
import signal

import pytest
import requests

from postfach.domain.address import Address
from tests.harness.data.example import SHOP, URL
from tests.harness.servers import ses
from tests.harness.servers.outside import Outside, response
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, calling

FROM = "--from", "app@example.org"


@pytest.fixture
def outside(postfach, monkeypatch):
    postfach.redeploy(stage="prod")
    return Outside(postfach, monkeypatch)


def steps(postfach, *options):
    try:
        reports = postfach.cli("selftest", *options)
    except Refused as refusal:
        reports = json.loads(refusal.args[1])
    return {report["step"]: report for report in reports}


def having(result, found):
    return {name: report["text"] for name, report in found.items() if report["result"] == result}


def lasting(postfach):
    """The keys of all that is stored, but for the counters and receipts that expire within two days."""
    keys = [(item["pk"]["S"], item["sk"]["S"]) for item in postfach.items()]
    return [key for key in keys if not key[0].startswith(("counter#", "receipt#"))] + list(postfach.files())


def at(path, action):
    return lambda request: action() if path in request.url else None


def test_every_step_passes_and_nothing_is_left(postfach, outside):
    before = lasting(postfach)
    found = steps(postfach, *FROM)
    assert having("ok", found).keys() == found.keys()
    assert found["notification"]["seconds"] == 10
    assert {mail.to.partition("@")[2] for mail in postfach.ses.tries} == {"simulator.amazonses.com"}
    assert lasting(postfach) == before
    assert postfach.alerts == []


def test_without_a_sender_composed_and_raw_mail_are_skipped(postfach, outside):
    assert having("skipped", steps(postfach)) == dict.fromkeys(["composed", "raw"], "It needs --from ADDRESS.")


def test_the_stage_s_own_sender_is_refused_before_anything_is_made(postfach, outside):
    with pytest.raises(Refused, match=r"Try --from selftest@example\.com"):
        postfach.cli("selftest", "--from", postfach.environment.sender)
    assert outside.requests == []


def test_a_client_s_domain_stays_its_own(postfach, outside):
    postfach.configure(SHOP)
    outside.disturb = at("/emails", lambda: postfach.configure(SHOP))
    assert having("failed", steps(postfach, "--from", "billing@shop.example.com")) == {}
    assert any(re.search(r"billing@\S+\.shop\.example\.com", mail.message["From"]) for mail in postfach.ses.accepted)


def test_the_system_s_webhooks_hear_nothing_of_it(postfach, outside):
    postfach.cli("webhooks", "add", "system", "https://hooks.example.org/all")
    outside.works, stored = False, []
    outside.disturb = at("/uploads", lambda: postfach.prepare() or stored.extend(lasting(postfach)))
    steps(postfach)
    assert [key for key in stored if key[1].startswith("mail#")] != []
    assert [key for key in stored if key[1].startswith("call#")] == []


def test_a_pull_meanwhile_leaves_its_client_out_of_the_file(postfach, outside, tmp_path):
    file = tmp_path / "postfach.toml"
    outside.disturb = at("/admin", lambda: postfach.cli("pull", file) and None)
    steps(postfach)
    assert "selftest" not in file.read_text()


def test_an_unverified_sender_is_named_and_alerts_nobody(postfach, outside):
    postfach.ses.script = [None, None, None, ses.unverified(FROM[1])]
    with pytest.raises(Refused, match=r"Failed: composed\.") as refusal:
        postfach.printed("selftest", *FROM)
    assert re.search(r"failed +composed +10.0 s .*not verified", refusal.value.args[1])
    assert postfach.alerts == []


@pytest.mark.parametrize(
    ("broken", "step", "cause"),
    [
        ("checks_checksums", "checksum", "took a file with a wrong checksum"),
        ("has_cors_rule", "upload", "CORS rule"),
        ("ses_reports", "delivery", "event destination"),
        ("works", "notification", "waits for the handler"),
    ],
)
def test_a_broken_part_fails_its_step_with_the_likely_cause(postfach, outside, broken, step, cause):
    before = lasting(postfach)
    setattr(outside, broken, False)
    assert cause in having("failed", steps(postfach))[step]
    assert lasting(postfach) == before


@pytest.mark.parametrize(
    ("status", "cause"), [(503, "concurrency quota"), (429, "requests_per_second"), (200, "CNAME"), (301, "CNAME")]
)
def test_a_wrong_answer_is_explained_and_no_redirect_is_followed(postfach, outside, status, cause):
    outside.disturb = lambda _: response(status, b"<html>", {"Location": f"{URL}/elsewhere"})
    assert cause in having("failed", steps(postfach))["form"]
    assert [request for request in outside.requests if "elsewhere" in request.url] == []


def test_a_link_to_another_host_is_not_followed(postfach, outside):
    outside.disturb = at("/files/", lambda: response(302, headers={"Location": f"{URL}/elsewhere"}))
    assert "another host" in having("failed", steps(postfach))["file link"]


@pytest.mark.parametrize("path", ["/files/", "X-Amz-Signature", "/v1/events"])
def test_an_error_that_quotes_a_key_or_a_signed_url_is_not_printed(postfach, outside, path):
    def fail(request):
        if path in request.url:
            raise requests.ConnectionError(f"{request.url} {request.headers}")

    outside.disturb = fail
    printed = json.dumps(steps(postfach))
    assert "gave no answer (ConnectionError)" in printed
    assert re.findall(r"pf_|http|Signature|[0-9a-f]{16}", printed) == []


def test_a_login_in_netrc_does_not_replace_the_key(postfach, outside, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert having("failed", steps(postfach)) == {}


def test_with_all_mail_redirected_no_report_is_awaited(postfach, outside):
    postfach.redeploy(redirect_all_to=Address("me@example.org"))
    assert having("skipped", steps(postfach, *FROM)).keys() == {"delivery", "bounce"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_erases_everything_whatever_signal_follows(postfach, outside, number):
    before = lasting(postfach)
    outside.disturb = at("/files/", lambda: os.kill(os.getpid(), number))
    is_erasing = lambda call: calling("DeleteItem")(call) and "api-keys" in str(call.parameters)  # noqa: E731
    postfach.fail(is_erasing, lambda: os.kill(os.getpid(), number))
    with pytest.raises(Refused, match="did not finish"):
        postfach.cli("selftest")
    assert lasting(postfach) == before


def test_an_interruption_ends_a_wait_at_once(postfach, outside):
    outside.works = False
    postfach.fail(lambda call: "mail#" in str(call.parameters), lambda: os.kill(os.getpid(), signal.SIGINT))
    assert list(steps(postfach)) == ["set up", "form", "erase"]


def test_the_next_run_erases_what_an_earlier_one_has_left(postfach, outside):
    before = lasting(postfach)
    postfach.fail(lambda call: calling("DeleteObjects")(call) and not call.function, UNREACHABLE)
    with pytest.raises(Refused, match="The next selftest erases what is left"):
        postfach.cli("selftest")
    assert "Erased what an earlier run had left" in steps(postfach)["set up"]["text"]
    assert lasting(postfach) == before


@pytest.mark.parametrize(("has_mx_record", "result"), [(True, "ok"), (False, "failed")])
def test_with_a_reply_domain_it_sends_a_reply_and_finds_it(postfach, outside, has_mx_record, result):
    postfach.redeploy(reply_domain="replies.example.net")
    before, outside.has_mx_record = lasting(postfach), has_mx_record
    assert steps(postfach)["reply"]["result"] == result
    assert lasting(postfach) == before
