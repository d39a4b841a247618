import platform
import sys

from postfach.local.resources import Resources
from tests.bench import (
    agency,
    bill,
    cold_start,
    command_line,
    cpu,
    features,
    first_page,
    flood,
    held,
    inbox,
    latency,
    moving,
    relay,
    retention,
    scale,
    webhook_rate,
)
from tests.harness.stack.deployment import Deployment
from tests.harness.stack.shortcut import NearResources
from tests.harness.stack.standalone import emulated

PARTS = {
    "cold": (cold_start.cold_starts, Resources),
    "admin": (first_page.beside_one_put, Resources),
    "cli": (command_line.beside_one_client, Resources),
    "webhook": (webhook_rate.calls_a_second, Resources),
    "latency": (latency.post_to_mailbox, Resources),
    "relay": (relay.rate_and_memory, Resources),
    "cpu": (cpu.per_mail, Resources),
    "bill": (bill.bills, Resources),
    "batch": (bill.batches, Resources),
    "flood": (flood.flood, Resources),
    "held": (held.waiting, Resources),
    "scale": (scale.items_read, NearResources),
    "inbox": (inbox.round_trips, NearResources),
    "agency": (agency.many_clients, NearResources),
    "retention": (retention.longest_request, NearResources),
    "moving": (moving.import_and_export, Resources),
    "features": (features.small_and_large, Resources),
    "memory": (cold_start.peak_memory, Resources),
}

print(f"Python {platform.python_version()} on {platform.machine()}, against an emulator\n")
with emulated() as (endpoint, ses):
    for measure, kind in (PARTS[name] for name in sys.argv[1:] or PARTS):
        for figure, ours, baseline in measure(Deployment(kind(endpoint), ses)):
            print(f"{figure:52}{ours:>26}   {baseline}", flush=True)
