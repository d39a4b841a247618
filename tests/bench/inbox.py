"""The admin's round trips and page sizes beside much spam, a large inbox, and many sites."""

import tracemalloc

from postfach.domain.forms.submission import SpamReason
from postfach.domain.statistics import Measure, Tally, week_of
from postfach.domain.tenancy import config
from postfach.domain.tenancy.actor import OPERATOR
from postfach.domain.tenancy.scope import Scope
from postfach.operations.tenancy import configuration
from postfach.store import tallies
from tests.bench.scale import store_submissions
from tests.harness.users.admin import Person


def visit(person, path):
    """Gives the round trips and the answer."""
    person.postfach.calls.clear()
    answer = person.get(path)
    assert answer.status == 200
    return len(person.postfach.calls), answer


def add_sites(postfach, tenants, sites):
    forms = [(f"client-{n % tenants}", f"site-{n}", f"form-{n}") for n in range(sites)]
    text = "".join(
        f'[tenants.client-{n}]\nname = "Client number {n}"\nnotify = ["office@example.com"]\n' for n in range(tenants)
    )
    text += "".join("[tenants.{}.sites.{}.forms.{}]\n".format(*form) for form in forms)
    configuration.apply(OPERATOR, config.parse(text).declarations)
    for form in forms:
        tallies.add(Tally(week_of(postfach.clock.now(), "UTC"), Scope("/".join(form)), Measure.SUBMISSIONS))


def search_memory(person):
    tracemalloc.start()
    person.get("/admin/inbox?show=all&q=nowhere")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def round_trips(postfach):
    person = Person.invited(postfach, scope="acme/www")
    store_submissions(postfach, 150)
    store_submissions(postfach, 20_000, spam_reason=SpamReason.HONEYPOT)
    yield "Round trips, first inbox page beside 20,000 spam", str(visit(person, "/admin/inbox")[0]), "at most 6"
    store_submissions(postfach, 4850)
    yield "Round trips, search through 5,000", str(visit(person, "/admin/inbox?show=all&q=nowhere")[0]), "at most 60"
    peaks = []
    for more in (15_000, 20_000):
        store_submissions(postfach, more)
        peaks.append(search_memory(person))
    yield "Memory of a search, 40,000 stored", f"{peaks[1]:.0f} MB", f"{peaks[0]:.0f} MB with 20,000"
    add_sites(postfach, 200, 500)
    trips, page = visit(Person.invited(postfach, scope="system"), "/admin/overview")
    yield "Overview of 200 tenants and 500 sites", f"{trips} trips, {len(page.body) // 1000} KB", "below 80, 150 KB"
