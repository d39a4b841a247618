"""The commands that manage webhooks and show their calls."""

from itertools import islice
from typing import Annotated

import typer

from postfach.cli import arguments, output, target
from postfach.cli.arguments import Id, ScopeText
from postfach.domain.jobs.job import Status
from postfach.domain.webhooks.call import CallJob
from postfach.domain.webhooks.webhook import Format, Topic, Webhook
from postfach.foundation.topology import LOCAL_STAGE
from postfach.operations.exports.views import View
from postfach.operations.webhooks import webhooks

commands = typer.Typer()


@commands.command()
def add(
    scope: ScopeText,
    url: str,
    event: Annotated[
        list[Topic] | None,
        typer.Option(help="May be repeated. By default all, but only submissions for a chat or a form."),
    ] = None,
    format_: Annotated[Format, typer.Option("--format")] = Format.JSON,
) -> None:
    """Have a URL called for what happens within a scope. A program's signing secret is shown only this once."""
    actor, is_local = target.connect(), target.wired().environment.stage == LOCAL_STAGE
    added = webhooks.add(actor, arguments.scope(scope), url, event or (), format_, allow_loopback=is_local)
    # A chat service checks no signature, so its webhook's secret is not shown.
    secret = "" if added.is_chat else f"\nSecret: {added.secret}\n\nThe secret is shown only this once."
    trial = target.command(f"webhooks test {added.id}")
    output.result({"id": added.id, "secret": added.secret}, f"Id:     {added.id}{secret}\nTry it:\n    {trial}")


@commands.command("list")
def list_webhooks(scope: ScopeText = "system") -> None:
    """List the webhooks. A URL is a secret, so only its host is shown."""
    found = map(_webhook, webhooks.within(target.connect(), arguments.scope(scope)))
    output.rows(
        found, "id", "scope", "host", "format", "state", "failing_since", "events", empty="There are no webhooks."
    )


@commands.command()
def remove(identifier: Id) -> None:
    """Remove a webhook. Its calls that are still waiting are not made."""
    webhooks.remove(target.connect(), identifier)
    output.result({"id": identifier}, "Removed.")


@commands.command()
def test(identifier: Id) -> None:
    """Make one call, and wait for the answer. A success switches a disabled webhook on again."""
    job = webhooks.wait_for(webhooks.test(target.connect(), identifier))
    told = {Status.SENT: "It works", Status.FAILED: "It failed"}.get(job.status)
    waiting = f"There is no answer yet. Look again with:\n    {target.command(f'webhooks log {identifier}')}"
    output.result(_call(job), f"{told}: {_call(job)['answer']}" if told else waiting)
    if job.status is Status.FAILED:
        raise typer.Exit(1)


@commands.command()
def log(identifier: Id, limit: Annotated[int, typer.Option(min=1)] = 50) -> None:
    """List a webhook's calls, those of the newest event first."""
    found = map(_call, islice(webhooks.log(target.connect(), identifier), limit))
    output.rows(found, "id", "created_at", "type", "status", "answer", "next_at", empty="It has had no calls.")


@commands.command()
def retry(call_id: str) -> None:
    """Make a call again, with the same id and body."""
    output.result(_call(webhooks.retry(target.connect(), call_id)), "It is made again within a minute.")


def _webhook(one: Webhook) -> View:
    return {name: getattr(one, name) for name in ("id", "scope", "host", "format", "state", "failing_since")} | {
        "events": list(one.topics)
    }


def _call(job: CallJob) -> View:
    return {
        "id": job.id,
        "created_at": job.payload.at,
        "type": job.payload.type,
        "status": job.status,
        "reason": job.reason,
        "answer": job.attempts[-1].answer if job.attempts else job.reason,
        "next_at": job.not_before if job.status is Status.PENDING else None,
        "attempts": job.attempts,
    }
