"""`make soak`: 10,000 events through the storm, and five backlogs."""

import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from postfach.local.resources import Resources
from tests.harness.stack.deployment import Deployment
from tests.harness.stack.shortcut import NearResources
from tests.harness.stack.standalone import emulated
from tests.simulation.backlog import SEND_RATE, Backlog, batches, events, large_copies, reminders
from tests.simulation.run import simulate


class Load(NamedTuple):
    title: str
    source: Callable
    mails: int
    send_rate: int
    # When the codes and another tenant's posts come.
    seconds: range
    # The promises: the least mails a second, and the most seconds for a post's notification.
    rate: float
    wait: float


LOADS = (
    Load("events", events, 3000, SEND_RATE, range(5, 260, 13), 10.5, 30),
    Load("events", events, 3000, 200, range(2, 20, 2), 130, 30),
    Load("mails in batches", batches, 4000, 200, range(2, 22, 2), 130, 30),
    Load("copies with a 4 MB file", large_copies, 400, SEND_RATE, range(2, 70, 7), 5, 5),
    Load("mails booked for one moment", reminders, 1400, SEND_RATE, range(61, 200, 7), 0, 5),
)
SEEDS, EVENTS = range(100, 200), 100
# A storm with people takes five times as long.
WITH_PEOPLE = SEEDS[::20]


def storms(seeds):
    with emulated() as (endpoint, ses):
        resources = NearResources(endpoint)
        return {seed: simulate(Deployment(resources, ses), seed, EVENTS, seed in WITH_PEOPLE) for seed in seeds}


def backlog(load):
    """Gives a line of figures, and the promises that were broken."""
    with emulated() as (endpoint, ses):
        backlog = Backlog(Deployment(Resources(endpoint), ses), load.send_rate, counts_cpu=True)
        codes, posts, deepest, rate = backlog.drain(load.mails, load.seconds, load.source)
    title = f"{load.mails:,} {load.title} at send_rate {load.send_rate}"
    promises = {
        "it drained slowly": rate >= load.rate,
        "another tenant's notification waited": max(posts) <= load.wait,
        "a code waited": max(codes) <= 10,
        "the queue grew": deepest <= 200 * load.send_rate,
    }
    return (
        f"{title}: {rate:.1f} a second, at most {deepest:,} queued. Of {len(codes)} codes and as many notifications "
        f"of another tenant, the slowest took {max(codes):.1f} s and {max(posts):.1f} s.",
        [f"{title}: {promise}" for promise, is_kept in promises.items() if not is_kept],
    )


def main():
    broken, figures = [], Counter()
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        draining = pool.map(backlog, LOADS)
        for runs in pool.map(storms, [SEEDS[start : start + 5] for start in range(0, len(SEEDS), 5)]):
            broken += [f"seed {seed}: {line}" for seed, (lines, _) in runs.items() for line in lines]
            figures += sum((counted for _, counted in runs.values()), Counter())
            print(f"{figures['events']:,} events, {len(broken)} broken promises", file=sys.stderr)
        drained = list(draining)
    print(
        *(f"{name:16}{amount:8,}" for name, amount in sorted(figures.items(), key=lambda pair: pair[0].lower())),
        sep="\n",
    )
    for line, promises in drained:
        print(line)
        broken += promises
    print(*broken or ["No promise was broken."], sep="\n")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
