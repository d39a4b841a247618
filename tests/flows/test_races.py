"""What a person does while a function is at work."""

from tests.harness.deployment import OWNER


def test_a_post_that_is_accepted_while_its_tenant_is_deleted_reaches_its_owner(postfach, monkeypatch):
    postfach.redeploy(form_cache_seconds=30)
    postfach.submit()
    postfach.run()
    sleep, answers = postfach.clock.sleep, []

    def post_meanwhile(seconds):
        for step in (29, seconds - 29):
            sleep(step)
            answers.append(postfach.post({"message": f"After {step}"}).status)
            postfach.run()

    monkeypatch.setattr(postfach.clock, "sleep", post_meanwhile)
    postfach.cli("tenants", "delete", "acme", "--yes")
    assert (answers, postfach.post({"a": "b"}).status) == ([200, 403], 404)
    assert [mail.to for mail in postfach.ses.accepted] == [OWNER, OWNER]
