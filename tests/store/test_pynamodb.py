"""The store uses two of PynamoDB's private names, to share one session. These fail if an update changes them."""

from postfach import store
from postfach.store.dynamo import table
from postfach.store.tenancy import scope_configs


def test_connecting_anew_drops_the_models_connection(postfach):
    first = table.connection()
    assert table.connection() is first
    store.connect("another")
    assert table.connection() is not first
    assert table.connection().get_meta_table("another").table_name == "another"


def test_the_model_and_every_client_share_one_session(postfach):
    seen = []
    postfach.own_session().register("before-parameter-build", lambda model, **_: seen.append(model.name))
    scope_configs.form("contact")
    postfach.wiring.alert_topic.subscriptions()
    assert seen == ["GetItem", "ListSubscriptionsByTopic"]
