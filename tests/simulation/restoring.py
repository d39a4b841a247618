"""A backup that is taken in the storm, and what an operator gets from it afterwards."""

import contextlib

from postfach.domain.tenancy.actor import OPERATOR
from postfach.domain.tenancy.scope import SYSTEM
from postfach.operations.inbox import submissions
from postfach.store.dynamo import table
from postfach.store.dynamo.listing import Window
from postfach.store.mail import mails
from tests.harness.stack.deployment import Deployment
from tests.harness.stack.doors import Refused


def back_up(world, folder):
    """The functions work between the pages of its scan. Gives the arguments that restore it."""
    postfach, events = world.postfach, table.connection().client.meta.events

    def small_page(params, **_):
        params["Limit"] = 40
        world.turn(1, schedule=True)

    recipient = postfach.cli("backup-key", folder / "key")["recipient"]
    events.register("provide-client-params.dynamodb.Scan", small_page)
    postfach.cli("backup", folder / "backup", "--recipient", recipient)
    events.unregister("provide-client-params.dynamodb.Scan", small_page)
    world.injected["person: restore"] += 1
    return folder / "backup", "--identity", folder / "key"


def restore(postfach, arguments):
    """Gives the broken promises, once the operator has done what the restore advises."""
    restored = Deployment(postfach.resources, postfach.ses)
    restored.clock.time = postfach.clock.now()
    stopped = restored.cli("restore", *arguments)
    if "CODE-" in restored.dump():
        yield "a code is in a backup"
    for words, identifiers in (("mails retry", "stopped_mails"), ("submissions release", "stopped_events")):
        for identifier in stopped[identifiers]:
            with contextlib.suppress(Refused):
                restored.cli(*words.split(), identifier)
    for _ in range(3):
        restored.wait()
    for event, submission in submissions.newest(OPERATOR, SYSTEM, Window()):
        found = mails.of_event(event.id)
        if not all(mail.finished and mail.reason != "restored" for mail in found):
            yield f"a restored mail never finished: {event.id}"
        if not (found or submission.digest):
            yield f"a restored enquiry was never announced: {event.id}"
