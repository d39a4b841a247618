"""A day in which 5,000 mails are held."""

from msgspec.structs import replace

from postfach.domain import ids
from postfach.foundation import topology
from postfach.store import events, table_scan
from postfach.store.mail import mails, messages
from tests.bench import bill
from tests.harness.servers import ses

_HELD, _REAL, _MINUTES = 5000, 20, 20


def waiting(postfach):
    postfach.redeploy(send_rate=14)
    meter = bill.Meter(postfach)
    postfach.ses.script = [ses.PAUSED] * 1000
    for number in range(_REAL):
        postfach.send("password.changed", account=number, email=f"person{number}@example.org")
    postfach.prepare()
    parking = sum(meter.run(lambda: postfach.run(topology.QUEUE_BATCH)).values()) / _REAL * _HELD
    _copy(postfach, mails.get(postfach.mails()[0]["id"]), _HELD - _REAL)
    tried = len(postfach.ses.tries)
    day = meter.run(lambda: [postfach.wait() for _ in range(_MINUTES)])
    assert len(postfach.ses.tries) - tried == _MINUTES
    yield (
        f"A day with {_HELD:,} held mails",
        f"${sum(day.values()) * 1440 / _MINUTES:.2f}",
        f"and ${parking:.2f} once, to park them",
    )


def _copy(postfach, job, count):
    """Written directly: sending them would take ten minutes."""
    event, body = events.get(job.event), messages.get(job)

    def items():
        for _ in range(count):
            identifier = ids.new(postfach.clock.now())
            twin = replace(job, id=job.id.replace(job.event, identifier))
            yield from (events.put(replace(event, id=identifier)), mails.put(twin), messages.put(twin, body))

    table_scan.write(put.item.to_dynamodb_dict() for put in items())
