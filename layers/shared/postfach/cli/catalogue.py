"""Every command's name, place and summary. A command's module is imported only when that command is asked for."""

import importlib
import inspect
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import typer
from typer.core import TyperCommand, TyperGroup


class _Entry(NamedTuple):
    # MODULE:NAME in `commands/`, of a function or of a `Typer` with subcommands.
    place: str
    # The help begins with it, and goes on with the function's docstring if there is one.
    summary: str


_COMMANDS = {
    "dev": _Entry("setup:dev", "Run everything on this machine, without AWS."),
    "init": _Entry("setup:init", "Write an example postfach.toml."),
    "apply": _Entry("setup:apply", "Create or update the file's tenants, sites and forms. It deletes nothing."),
    "pull": _Entry("setup:pull", "Write the stored tenants into the file. Its stages and comments stay."),
    "submissions": _Entry("submissions:commands", "What visitors have posted."),
    "mails": _Entry("mails:commands", "What was sent, and what was not."),
    "blocks": _Entry("blocks:commands", "Words, senders and networks whose posts go to the spam."),
    "templates": _Entry("templates:commands", "What the mails look like."),
    "translations": _Entry("translations:commands", "What the mails and pages say, by language."),
    "api-keys": _Entry("access:key_commands", "The keys with which applications send mail or read submissions."),
    "users": _Entry("access:user_commands", "Who may log in to the admin."),
    "webhooks": _Entry("webhooks:commands", "Tell a chat or a program of submissions, and of what becomes of mail."),
    "privacy": _Entry("privacy:privacy_commands", "Access and erasure requests, and retention."),
    "tenants": _Entry("scopes:tenants", "Your clients. The admin or `apply` creates them."),
    "sites": _Entry("scopes:sites", "A client's websites and applications."),
    "forms": _Entry("scopes:forms", "A site's forms."),
    "stats": _Entry("insight:stats", "Count submissions and mails per week, form and category."),
    "usage": _Entry("insight:show_usage", "Count each client's submissions and sent mails by month, in UTC."),
    "spam": _Entry(
        "insight:spam", "Count the reasons for spam, and list the busiest IP hashes, user agents and hours."
    ),
    "audit": _Entry(
        "audit:list_changes", "List who changed settings or access, and who exported, erased or deleted, newest first."
    ),
    "doctor": _Entry("doctor:examine", "Check what breaks first deployments, and say how to fix it."),
    "selftest": _Entry(
        "selftest:selftest", "Try forms, uploads and mail from outside, with a client of its own that it erases again."
    ),
    "domains": _Entry("domains:commands", "The domains that mail is sent from."),
    "listening": _Entry("listening:commands", "The receipt rule through which replies reach the inbox."),
    "suppressions": _Entry("suppressions:commands", "Addresses that bounced or complained."),
    "backup-key": _Entry("backups:new_key", "Write a new age identity, and print the recipient to back up for."),
    "backup": _Entry("backups:write", "Write table and uploads to one encrypted file."),
    "restore": _Entry(
        "backups:read",
        "Bring a backup into a stack that has no events yet. Its tenants, sites and forms stay as they are.",
    ),
}


class Catalogue(TyperGroup):
    """The group of all commands, which loads one to run it and none to list them."""

    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _OnDemand()
        super().__init__(**settings)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        summaries = [TyperCommand(name, help=entry.summary) for name, entry in _COMMANDS.items()]
        TyperGroup(name=self.name, commands=summaries, params=self.params, help=self.help).format_help(ctx, formatter)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)


class _OnDemand(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return _load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


@cache
def _load(name: str) -> Any:
    place, summary = _COMMANDS[name]
    module, _, attribute = place.partition(":")
    found = getattr(importlib.import_module(f"postfach.cli.commands.{module}"), attribute)
    parent = typer.Typer()
    if isinstance(found, typer.Typer):
        parent.add_typer(found, name=name, help=summary, no_args_is_help=True)
    else:
        parent.command(name, help=f"{summary}\n\n{inspect.getdoc(found) or ''}")(found)
    return typer.main.get_group(parent).commands[name]
