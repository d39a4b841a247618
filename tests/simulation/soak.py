"""`make soak`: 10,000 events through the storm, a backlog of 5,000 mails, and 1,400 booked for one moment."""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.harness.deployment import Deployment
from tests.harness.shortcut import NearResources
from tests.harness.standalone import emulated
from tests.simulation.backlog import SEND_RATE, Backlog
from tests.simulation.run import simulate

SEEDS, EVENTS, BACKLOG, REMINDERS = range(100, 200), 100, 5000, 1400
# A storm with people takes five times as long.
WITH_PEOPLE = SEEDS[::20]


def storms(seeds):
    with emulated() as (endpoint, ses):
        resources = NearResources(endpoint)
        return {seed: simulate(Deployment(resources, ses), seed, EVENTS, seed in WITH_PEOPLE) for seed in seeds}


def backlog(mails, seconds, scheduled=False):
    with emulated() as (endpoint, ses):
        return Backlog(Deployment(NearResources(endpoint), ses)).drain(mails, seconds, scheduled)


def main():
    broken, figures = [], Counter()
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        draining = pool.submit(backlog, BACKLOG, range(5, 420, 22))
        reminding = pool.submit(backlog, REMINDERS, range(61, 200, 7), scheduled=True)
        for runs in pool.map(storms, [SEEDS[start : start + 5] for start in range(0, len(SEEDS), 5)]):
            broken += [f"seed {seed}: {line}" for seed, (lines, _) in runs.items() for line in lines]
            figures += sum((counted for _, counted in runs.values()), Counter())
            print(f"{figures['events']:,} events, {len(broken)} broken promises", file=sys.stderr)
        waits, posts, deepest, rate = draining.result()
        _, beside_reminders, _, _ = reminding.result()
    print(
        *(f"{name:16}{amount:8,}" for name, amount in sorted(figures.items(), key=lambda pair: pair[0].lower())),
        sep="\n",
    )
    print(f"\nBacklog of {BACKLOG:,} at send_rate {SEND_RATE}: {rate:.1f} mails a second, at most {deepest:,} queued.")
    print(f"{len(waits)} codes meanwhile: the slowest took {max(waits):.1f} s.")
    print(f"{len(posts)} notifications of another tenant meanwhile: the slowest took {max(posts):.1f} s.")
    print(
        f"{len(beside_reminders)} such notifications beside {REMINDERS:,} mails that were booked for one moment: "
        f"the slowest took {max(beside_reminders):.1f} s."
    )
    broken += ["another tenant's notification waited"] * (max(posts) > 30 or max(beside_reminders) >= 5)
    broken += ["a code waited"] * (max(waits) > 10) + ["the queue grew"] * (deepest > 200 * SEND_RATE)
    print(*broken or ["No promise was broken."], sep="\n")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
