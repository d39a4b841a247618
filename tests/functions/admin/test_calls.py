"""Webhooks in the admin."""

import re

from tests.harness.users.admin import Person


def test_a_client_sees_their_own_webhooks_calls_and_failures_but_no_url(postfach, hook):
    own, agencys = hook("acme"), hook("system")
    own.answers, agencys.answers = [500, 503], [418, 418]
    post = postfach.submit()
    postfach.run()
    client = Person.invited(postfach, scope="acme/www", role="inbox")
    page, overview = client.get(f"/admin/inbox/{post}").text, client.get("/admin/overview").text
    assert "HTTP 503" in page
    assert "HTTP 418" not in page
    assert overview.count("is failing") == 1
    assert "SECRET-PATH" not in page + overview
    postfach.wait(300)
    assert "HTTP 200" in client.get(f"/admin/inbox/{post}").text
    assert "failing" not in client.get("/admin/overview").text


def test_calls_to_one_host_show_their_webhook_and_how_they_ended(postfach, hook):
    good, gone, down = hook("acme"), hook("acme"), hook("acme")
    gone.answers, down.answers = [410], [500, 500]
    post = postfach.submit()
    postfach.run()
    client = Person.invited(postfach, scope="acme", role="inbox")
    page, overview = client.get(f"/admin/inbox/{post}").text, client.get("/admin/overview").text
    badges = dict(re.findall(r'Webhook (\w+) · submission.created</span>\s*<span class="badge \w+">(\w+)', page))
    assert badges == {good.id: "Sent", gone.id: "Failed", down.id: "Waiting"}
    assert "The receiver refused it for good" in page
    assert [one for one in (good, gone, down) if one.id in overview] == [gone, down]
