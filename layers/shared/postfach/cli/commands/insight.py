"""Statistics, usage, and the analysis of spam."""

import sys
from datetime import date
from typing import Annotated

import typer

from postfach.cli import arguments, output, target
from postfach.cli.arguments import ScopeText, Since
from postfach.domain.language import ENGLISH
from postfach.foundation import clock
from postfach.operations.inbox import insight
from postfach.operations.tenancy import usage
from postfach.rendering.translations.translator import built_in
from postfach.store.dynamo.listing import Window


def stats(
    scope: ScopeText, weeks: Annotated[int | None, typer.Option(min=1, max=5000, help="Only the last so many.")] = None
) -> None:
    actor, where = target.connect(), arguments.scope(scope)
    found = insight.weeks(actor, where, insight.mondays(actor, where, weeks)[0] if weeks else date.min)
    columns = ("week", "scope", "submissions", "spam", "sent", "bounced", "failed", "categories", "tags", "refused")
    output.rows(found, *columns, empty="Nothing has been counted yet.")


def show_usage(
    scope: ScopeText,
    month: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="Only this month.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    rows = usage.months(target.connect(), arguments.scope(scope), month)
    if as_csv and not output.wants_json():
        sys.stdout.buffer.writelines(line.encode() for line in usage.as_csv(rows))
    else:
        output.rows(rows, "month", "tenant", "name", "submissions", "mails", empty="Nothing has been used.")


def spam(scope: ScopeText, since: Since = "7d", until: Since = None) -> None:
    actor, now = target.connect(), clock.now()
    with output.progress("Reading") as advance:
        window = Window(arguments.moment(since, now), arguments.moment(until, now))
        found = insight.forensics(actor, arguments.scope(scope), window, advance=advance)
    output.result(found, f"Posts: {found.posts:,}, suspected spam: {found.spam:,}.")
    if found.posts and not output.wants_json():
        output.facts((built_in(ENGLISH)[f"spam_reason.{name}"], count) for name, count in found.reasons.items())
        for title, ranks in (("ip_hash", found.ip_hashes), ("user_agent", found.user_agents), ("hour", found.hours)):
            print()
            output.table(
                [{title: rank.value, "posts": rank.posts, "spam": rank.spam} for rank in ranks], title, "posts", "spam"
            )
