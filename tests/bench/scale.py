"""The items that are read do not grow with the items that are stored."""

from datetime import timedelta

from postfach.domain import event_lifecycle
from postfach.domain.forms.submission import Submission
from postfach.store import events, table_scan
from postfach.store.tenancy import scope_configs
from tests.bench import sample
from tests.harness.users.admin import Person


def store_submissions(postfach, count, **more):
    """Handled ones, written directly: posting them would take an hour."""
    config, now = scope_configs.form("contact"), postfach.clock.now()

    def item(number):
        posted = Submission((("message", sample.MESSAGE), (f"field{number % 7}", "x")), "0" * 32, **more)
        event = event_lifecycle.receive(config, posted, now - timedelta(seconds=number + 1))
        return events.put(event_lifecycle.handle(event, posted)).item.to_dynamodb_dict()

    table_scan.write(map(item, range(count)))


class Reader:
    def __init__(self, postfach):
        self.postfach, self._read = postfach, 0
        postfach.redeploy()
        postfach.own_session().register("after-call.dynamodb", self._count)
        self.admin = Person.invited(postfach)
        # A week's first count reads its site.
        self.items_read()

    def items_read(self):
        def count(work):
            self._read = 0
            work()
            return self._read

        return {
            "a post": count(lambda: self.postfach.submit(sample.enquiry())),
            "a schedule run": count(self.postfach.schedule),
            "the first inbox page": count(lambda: self.admin.get("/admin/inbox")),
        }

    def _count(self, parsed, **_):
        fetched = parsed.get("Responses", {}).get(self.postfach.name, [])
        self._read += parsed.get("ScannedCount", 0) + len(fetched) + ("Item" in parsed)


def items_read(postfach):
    reader = Reader(postfach)
    store_submissions(postfach, 1000)
    few = reader.items_read()
    store_submissions(postfach, 99_000)
    for name, many in reader.items_read().items():
        yield f"Items read by {name}, 100,000 stored", str(many), f"{few[name]} with 1,000"
    lines = postfach.printed("submissions", "export", "acme").count('"contact"')
    yield "Rows in their CSV export", f"{lines:,}", "100,003 stored"
