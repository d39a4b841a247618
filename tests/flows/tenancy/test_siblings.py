"""What belongs to one site or form does not work for its sibling in the same tenant."""

import pytest

from tests.harness.data.example import COMPOSED, SHOP, VISITOR
from tests.harness.users import uploads
from tests.harness.users.admin import Person, words

CHANGED = {"type": "password.changed", "account": "u-1", "email": VISITOR}


BOUNCED = "gone@example.org"


@pytest.fixture
def shops_key(postfach):
    postfach.configure(SHOP | {"uploads": True})
    return postfach.cli("api-keys", "create", "acme/shop")["key"]


def test_each_site_has_idempotency_keys_of_its_own(postfach, shops_key):
    for key in (postfach.key, shops_key):
        postfach.api("POST", "events", CHANGED, key, idempotency_key="order-1")
        postfach.emails(COMPOSED, key=key, idempotency_key="order-1")
    assert len(postfach.run()) == 4


def test_a_sending_key_finds_nothing_of_a_sibling_site(postfach, shops_key):
    event, mail = postfach.send("password.changed"), postfach.compose(scheduled_at="in 1 hour")
    postfach.run()
    assert postfach.api("GET", f"events/{event}", key=shops_key).status == 404
    assert postfach.api("GET", f"accounts?email={VISITOR}", key=shops_key).json == {"accounts": []}
    assert postfach.emails(path=f"/{mail}", method="GET", key=shops_key).status == 404
    assert postfach.emails({"scheduled_at": "in 2 hours"}, f"/{mail}", "PATCH", shops_key).status == 404
    assert postfach.emails(path=f"/{mail}/cancel", key=shops_key).status == 404


def test_a_read_key_finds_nothing_of_a_sibling_site(postfach):
    key = postfach.cli("api-keys", "create", "acme/shop", "--can", "read")["key"]
    own, siblings = postfach.submit(form="orders"), postfach.submit()
    postfach.run()
    assert [row["id"] for row in postfach.api("GET", "submissions", key=key).json["data"]] == [own]
    assert postfach.api("GET", f"submissions/{siblings}", key=key).status == 404
    assert postfach.api("GET", "submissions?form=contact", key=key).status == 422


@pytest.mark.parametrize("sibling", ["careers", "orders"])
def test_an_upload_grant_works_on_its_own_form_alone(postfach, sibling):
    postfach.configure({"uploads": True})
    post = uploads.uploaded(postfach, ("cv", "cv.pdf", b"PDF"))
    assert postfach.post(post, sibling).errors == [("UPLOAD_EXPIRED", None)]
    assert postfach.post(post).status == 200


@pytest.fixture
def bounced_at_the_shop(postfach):
    postfach.send("password.changed", email=BOUNCED, key=postfach.cli("api-keys", "create", "acme/shop")["key"])
    postfach.bounce(postfach.run()[-1])
    return Person.invited(postfach, scope="acme/www")


def test_adding_an_address_to_notify_neither_shows_nor_lifts_a_siblings_suppression(postfach, bounced_at_the_shop):
    admin = bounced_at_the_shop
    assert admin.open("/admin/settings").save(notify=BOUNCED).status == 303
    assert BOUNCED not in words(admin.get("/admin/suppressions")) + words(admin.get("/admin/overview"))
    assert "not on the list" in words(admin.post("/admin/suppressions", address=BOUNCED))
    assert len(postfach.cli("suppressions", "list", "acme")) == 1
    assert BOUNCED in words(Person.invited(postfach, scope="acme/shop").get("/admin/suppressions"))


def test_a_siblings_suppression_shows_in_no_request_and_no_refusal(postfach, bounced_at_the_shop):
    admin, submission = bounced_at_the_shop, postfach.submit()
    postfach.run()
    known, unknown = (
        words(admin.post("/admin/privacy", email=one)).replace(one, "") for one in (BOUNCED, "a@b.example")
    )
    assert known == unknown
    assert admin.post(f"/admin/mails/{postfach.mails('acme/www')[0]['id']}/retry", to=BOUNCED).status == 303
    assert admin.post(f"/admin/inbox/{submission}/reply", message="Hello", to=BOUNCED).status == 303
    before = len(postfach.ses.accepted)
    assert BOUNCED not in [mail.to for mail in postfach.wait()[before:]]


def test_a_new_site_does_not_see_the_suppressions_of_a_deleted_one_with_its_id(postfach, bounced_at_the_shop):
    postfach.cli("sites", "delete", "acme/shop", "--force")
    postfach.configure()
    assert "Every address can be reached" in words(
        Person.invited(postfach, scope="acme/shop").get("/admin/suppressions")
    )
    assert len(postfach.cli("suppressions", "list", "acme")) == 1


@pytest.mark.parametrize(("scope", "confirmations"), [("other", 3), ("acme", 3), ("system", 4)])
def test_an_erasure_at_one_client_does_not_reset_the_cap_on_confirmations(postfach, scope, confirmations):
    postfach.configure(send_confirmation=True)
    for _ in range(3):
        postfach.submit()
        postfach.run()
    postfach.cli("privacy", "erase", scope, VISITOR, "--yes")
    postfach.submit()
    assert [mail.to for mail in postfach.run()].count(VISITOR) == confirmations
