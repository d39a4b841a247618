"""What a client's request and the agency's pages cost among 1,000 tenants with 5,000 forms."""

from postfach.foundation import topology
from tests.bench.inbox import add_sites, visit
from tests.harness.data.example import VISITOR
from tests.harness.users.admin import Person


def configuration_read(postfach):
    """Gives the items of configuration that an inbox page and a read of the API take."""
    postfach.redeploy()
    session, read = postfach.own_session(), []

    def count(parsed, **_):
        items = [*parsed.get("Items", []), *parsed.get("Responses", {}).get(postfach.name, []), parsed.get("Item")]
        read.extend(item for item in items if item and item["pk"]["S"] == topology.CONFIG_PARTITION)

    session.register("after-call.dynamodb", count)
    person, key = Person.invited(postfach), postfach.cli("api-keys", "create", "acme/www", "--can", "read")["key"]
    requests = {
        "an inbox page": lambda: person.get("/admin/inbox"),
        "the API's list": lambda: postfach.api("GET", "submissions?form=contact", key=key),
    }
    for name, request in requests.items():
        read.clear()
        assert request().status == 200
        yield name, len(read)


def erasure(agency):
    """Gives the round trips of an erasure in all tenants."""
    postfach = agency.postfach
    postfach.submit()
    postfach.run()
    postfach.calls.clear()
    assert agency.post("/admin/privacy/erase", email=VISITOR).status in (200, 303)
    trips = len(postfach.calls)
    assert postfach.cli("submissions", "list", "acme") == []
    return trips


def many_clients(postfach):
    add_sites(postfach, 1000, 5000)
    for name, items in configuration_read(postfach):
        yield f"Configuration read by {name}, 5,000 forms", f"{items} items", "at most 60"
    agency = Person.invited(postfach, scope="system")
    trips, page = visit(agency, "/admin")
    yield "The list of 1,000 clients", f"{trips} trips, {len(page.body) // 1000} KB", "at most 30 trips"
    yield "An erasure in 1,000 tenants", f"{erasure(agency)} trips", "within the admin's 28 s"
