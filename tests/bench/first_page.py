"""The admin's first page in a fresh process on the built layer. For an office, nearly every visit is one."""

from collections import defaultdict
from datetime import UTC, datetime

from infra import bundles
from postfach.local import payloads
from tests.bench import sample
from tests.bench.cold_start import first_invocation
from tests.bench.figures import compared
from tests.harness.users.admin import Person

_RUNS, _SUBMISSIONS = 15, 25


def visits(postfach):
    """The request for each page: a client's inbox with a page of submissions, and the agency's list of clients."""
    postfach.clock.time = datetime.now(UTC)
    postfach.configure(**sample.UNLIMITED)
    for _ in range(_SUBMISSIONS):
        postfach.submit(sample.enquiry())
    postfach.run()
    return {
        "the inbox": _visit(Person.invited(postfach, "inbox", "acme"), "/admin/inbox"),
        "the list of clients": _visit(Person.invited(postfach, "admin", "system"), "/admin/clients"),
    }


def beside_one_put(postfach):
    built, seconds, pages = bundles.build(for_this_machine=True), defaultdict(list), visits(postfach)
    item = {"TableName": postfach.name, "Item": {"pk": {"S": "a"}, "sk": {"S": "b"}}}
    for _ in range(_RUNS):
        seconds["baseline"].append(first_invocation(postfach, "baseline", item)["seconds"])
        for name, request in pages.items():
            result = first_invocation(postfach, "admin", request, built)
            assert result["answer"]["statusCode"] == 200
            seconds[name].append(result["seconds"])
    for name in pages:
        yield f"The admin's first page, {name}", *compared(seconds[name], seconds["baseline"], "one PutItem")


def _visit(person, path):
    cookie = ("Cookie", f"__Host-session={person.cookies['__Host-session']}")
    return payloads.http("GET", path, [cookie], b"", "203.0.113.7")
