"""Running locally, and the configuration file."""

import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from postfach.cli import output, target
from postfach.cli.arguments import DryRun
from postfach.domain.address import parse_domain
from postfach.domain.errors import PostfachError
from postfach.domain.tenancy import edits
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import inherit
from postfach.operations.privacy import retention
from postfach.operations.tenancy import configuration
from postfach.project import config_file


def dev(
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    config: Annotated[Path | None, typer.Option(help="By default postfach.toml, or else the example.")] = None,
    smtp: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Send there, not to the built-in mailbox.")
    ] = None,
    tick: Annotated[float, typer.Option(min=0.05, help="Seconds between the schedules' runs.")] = 10,
    reply_domain: Annotated[str, typer.Option(metavar="DOMAIN", help="Listen to replies at this domain.")] = "",
) -> None:
    from postfach.local import runner

    if smtp and not re.fullmatch(r".+:\d{1,5}", smtp):
        raise PostfachError(f"Write --smtp as HOST:PORT, such as 127.0.0.1:1025, not {smtp!r}.")
    read = config_file.read(config or config_file.own_or_example())
    # This raises for a form without `notify`, before anything is started.
    inherit(read.declarations)
    runner.run(
        port, read, smtp, tick, reply_domain and parse_domain(reply_domain), lambda line: print(line, flush=True)
    )


def init() -> None:
    file = config_file.DEFAULT
    if file.exists():
        raise PostfachError(f"{file} exists already, and is left as it is.")
    file.write_bytes(config_file.EXAMPLE.read_bytes())
    output.result({"file": str(file)}, f"Wrote {file}. Put your own addresses in it.")


def apply(
    file: Annotated[Path, typer.Argument()] = config_file.DEFAULT,
    dry_run: DryRun = False,
    force: Annotated[bool, typer.Option("--force", help="Also undo changes that were made in the admin.")] = False,
) -> None:
    filed, actor = config_file.read(file), target.connect()
    pulled = filed.pulled.get(target.wired().environment.stage, "")
    try:
        changes = configuration.apply(actor, filed.declarations, pulled, dry_run, force)
    except configuration.WouldUndo as undone:
        advice = f"Take them into the file with `{target.command('pull')}`, or undo them with --force."
        raise PostfachError(
            f"Nothing was saved, as this would undo changes made in the admin:\n{undone}\n{advice}"
        ) from None
    output.rows(changes, "scope", "action", "settings", empty=f"{file} names no tenants.")
    if not output.wants_json():
        _print_values({change.scope: change.values for change in changes if change.action == "update"})
        print(end="Nothing was changed.\n" if dry_run else "")
    for tenant in dict.fromkeys(change.scope.tenant for change in changes if change.older is not None):
        older = sum(change.older or 0 for change in changes if tenant.covers(change.scope))
        output.remark(
            f"A lower retention holds only for what comes in from now on. Submissions and mails of {tenant} that are "
            f"older than that: {older:,}{' or more' if older >= retention.MAX_COUNTED else ''}. "
            "To apply it to what is stored:"
            f"\n    {target.command(f'privacy apply-retention {tenant}')}"
        )


def pull(file: Annotated[Path, typer.Argument()] = config_file.DEFAULT) -> None:
    from postfach.project import config_writer

    filed = {one.scope: one.values for one in config_file.read(file).declarations} if file.exists() else {}
    stored, latest_edit = configuration.pull(target.connect())
    text, earlier = file.read_bytes().decode("utf-8-sig") if file.exists() else "", Path(f"{file}.bak")
    written = config_writer.with_tenants(text, stored, target.wired().environment.stage, latest_edit)
    changed: dict[Scope, dict[str, tuple[Any, Any]]] = {}
    for one in stored:
        if (known := filed.pop(one.scope, None)) != one.values:
            changed[one.scope] = edits.differences(known or {}, one.values)
    # The file may hold changes that were never applied, and git ignores it.
    if changed and text:
        file.replace(earlier)
    if written != text or not file.exists():
        file.write_bytes(written.encode())
    view = {"file": str(file), "changed": changed, "only_in_file": list(filed)}
    kept = f" What it held before is in {earlier}." if text else ""
    output.result(view, f"Wrote {file}.{kept}" if changed else f"{file} is up to date.")
    if not output.wants_json():
        _print_values(changed)
    if filed:
        output.remark(f"These are not stored, and stay in the file: {', '.join(filed)}.")


def _print_values(changed: Mapping[Scope, Mapping[str, tuple[Any, Any]]]) -> None:
    for scope, values in changed.items():
        if values:
            output.remark(f"\n{scope}\n{textwrap.indent(edits.described(values), '  ')}")
