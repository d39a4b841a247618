"""What belongs to one site or form does not work for its sibling in the same tenant."""

import pytest

from tests.harness import uploads
from tests.harness.example import COMPOSED, SHOP, VISITOR

CHANGED = {"type": "password.changed", "account": "u-1", "email": VISITOR}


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
