"""Access and erasure requests."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict

from postfach.cli import arguments, output, target
from postfach.cli.arguments import DryRun, Force, ScopeText, Yes
from postfach.domain.address import Address
from postfach.domain.tenancy.retention_run import RetentionRun
from postfach.operations.privacy import personal_data, privacy, retention
from postfach.operations.privacy.personal_data import Left, PersonalData

privacy_commands = typer.Typer()


@privacy_commands.command()
def export(
    scope: ScopeText,
    address: str,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page that the person can read and print.")
    ] = None,
) -> None:
    """Print everything that is stored about an address, as JSON."""
    actor, where, whom = target.connect(), arguments.scope(scope), Address.parse(address)
    told = privacy.export(actor, target.wired().bucket, where, whom, personal_data.left(actor, where, whom))
    if html:
        with output.whole_file(html) as out:
            out.write(privacy.as_page(told, personal_data.find(actor, where, whom)))
    sys.stdout.buffer.write(privacy.as_file(told))


@privacy_commands.command()
def erase(scope: ScopeText, address: str, dry_run: DryRun = False, yes: Yes = False) -> None:
    """Remove everything that is stored about an address."""
    actor, where, whom = target.connect(), arguments.scope(scope), Address.parse(address)
    stored, left = _amounts(personal_data.find(actor, where, whom)), personal_data.left(actor, where, whom)
    if dry_run:
        return output.result(stored | left.view, f"This would erase {_listed(stored)}.{_what_stays(left)}")
    output.confirm(f"Erase {_listed(stored)}?", yes)
    with output.progress("Erasing") as advance:
        erased = _amounts(privacy.erase(actor, target.wired().bucket, where, whom, advance))
    return output.result(erased | left.view, f"Erased {_listed(erased)}.{_what_stays(left)}")


@privacy_commands.command()
def apply_retention(scope: ScopeText, dry_run: DryRun = False, yes: Yes = False, force: Force = False) -> None:
    """Apply today's retention_days to what is stored, where that is shorter."""
    actor, where = target.connect(), arguments.scope(scope)

    def run(only_counts: bool) -> RetentionRun:
        with output.progress("Counting" if only_counts else "Shortening, by the hundred") as advance:
            return retention.shorten(actor, target.wired().bucket, where, only_counts, force, advance)

    found = run(only_counts=True)
    if (found.deleted or found.shortened) and not dry_run:
        question = f"Delete {found.deleted:,} submissions and mails now, and {found.shortened:,} earlier?"
        output.confirm(question, yes or force)
        found = run(only_counts=False)
    counts = {"deleted": found.deleted, "shortened": found.shortened, "unannounced": found.unannounced}
    verb = "To be deleted now" if dry_run else "Deleted"
    output.result(counts, f"{verb}: {found.deleted:,}. Kept for less time: {found.shortened:,}.")
    if found.unannounced:
        advice = "Deal with them in the inbox and run this again, or add --force."
        output.remark(f"Older enquiries that stay, as nobody was told of them: {found.unannounced:,}. {advice}")


def _listed(amounts: dict[str, int]) -> str:
    """The amounts as a phrase. `mails` counts only those of other people's events, so "0 mails" would mislead."""
    names = {"mails": "single mails", "known_spam": "spam marks", "received": "received mails"}
    listed = output.counted({names.get(kind, kind): n for kind, n in amounts.items()})
    return f"{listed}, mails included" if amounts["submissions"] or amounts["events"] else listed or "nothing"


def _what_stays(left: Left) -> str:
    command = target.command
    lines = [
        *(f"Another submission with this address: {command(f'submissions show {e.id}')}" for e, _ in left.mentions),
        *(
            f"The content, tags or headers of a mail that is addressed to others too: {command(f'mails show {one}')}"
            for one in left.shared_mails
        ),
        *(f"The address in the setting notify of {form}, and in its notifications." for form in left.notified_by),
        *(f"Its suppression, which belongs to all of {tenant}." for tenant in left.suppressed_in),
        *(f"Its block, which belongs to all of {scope}." for scope in left.blocked_in),
        *([f"Its login to the admin: {command('users remove ADDRESS')}"] if left.is_user else []),
    ]
    return "".join(f"\n  {line}" for line in lines).replace("\n", "\nThis stays:\n", 1)


def _amounts(stored: PersonalData) -> dict[str, int]:
    return {kind: len(found) for kind, found in asdict(stored).items()}
