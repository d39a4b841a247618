"""Backups, for storage outside AWS."""

import contextlib
import functools
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from postfach.cli import output, target
from postfach.domain.tenancy.access import ApiKey
from postfach.domain.webhooks.webhook import Webhook
from postfach.operations.backup import backup, restore
from postfach.project.config_file import text_of


def new_key(file: Path) -> None:
    identity, recipient = backup.new_key()
    with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as out:
        out.write(f"# public key: {recipient}\n{identity}\n")
    output.result({"recipient": recipient}, f"Keep {file} safe: no backup opens without it.\nRecipient: {recipient}")


def write(
    file: Path, recipient: Annotated[list[str], typer.Option(help="An age public key; may be repeated.")]
) -> None:
    actor = target.connect()
    with output.whole_file(file) as out, output.progress("Backing up") as advance:
        written = backup.write(actor, target.wired().bucket, out, recipient, advance)
    output.result(written, f"Wrote {file}. Items: {written.items:,}, files: {written.files:,}.")


def read(
    file: Path,
    identity: Annotated[Path, typer.Option(metavar="FILE", help="Holds the age secret key.")],
    with_keys: Annotated[
        bool, typer.Option("--with-keys", help="Bring back API keys and webhooks without asking.")
    ] = False,
) -> None:
    actor = target.connect()
    with file.open("rb") as source, contextlib.ExitStack() as stack:
        # The spinner starts only when the writing does, after the question about the keys.
        spinner = functools.cache(lambda: stack.enter_context(output.progress("Restoring")))
        restored = restore.restore(
            actor,
            target.wired().bucket,
            source,
            text_of(identity),
            lambda keys: with_keys or _ask_for(keys),
            lambda: spinner()(),
        )
    command, keys = target.command, ", ".join(restored.keys_left_out)
    wiped = set(restored.wiped_mails)
    retriable = [one for one in restored.stopped_mails if one not in wiped]
    lines = [
        f"Restored. Items: {restored.items:,}, files: {restored.files:,}.",
        *(f"Was under way, and may have gone out: {command(f'mails retry {one}')}" for one in retriable),
        *(
            f"Held a code or the like, so its application must send it anew: {command(f'mails show {one}')}"
            for one in wiped
        ),
        *(f"Was not yet handled: {command(f'submissions release {one}')}" for one in restored.stopped_events),
        *(f"Was changed in the admin, and this stack's own setting stays: {one}" for one in restored.edits_left_out),
    ]
    if restored.users:
        lines.append("Nobody has got a role back. These had one then, so invite those who should still have it:")
    for user in restored.users:
        invitation = command(f"users invite {shlex.quote(user.email)} --scope {user.scope} --role {user.role} --add")
        lines.append(f"  {invitation}")
    if retriable:
        lines.append("A scheduled mail that you retry keeps its time. You are alerted if that time comes first.")
    if restored.files:
        lines.append("Links to files in earlier mails do not work here. The files are in the admin.")
    if keys:
        lines.append(
            f"These API keys and webhooks do not work: {keys}. Create new ones, or run this again with --with-keys."
        )
    output.result(restored, "\n".join(lines))


def _ask_for(keys: list[ApiKey | Webhook]) -> bool:
    def described(one: ApiKey | Webhook) -> str:
        if isinstance(one, ApiKey):
            return f"{one.site}  created {output.text(one.created_at)}"
        return f"{one.scope}  calls {one.host}"

    listed = "".join(f"\n  {one.id}  {described(one)}" for one in keys)
    question = (
        f"The backup holds these API keys and webhooks:{listed}\nOne may have been revoked since. Bring them all back?"
    )
    return sys.stdin.isatty() and typer.confirm(question, err=True)
