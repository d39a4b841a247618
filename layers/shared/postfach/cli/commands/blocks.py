"""The commands that add, list and remove blocks."""

from typing import Annotated

import typer

from postfach.cli import arguments, output, target
from postfach.cli.arguments import Id, ScopeText
from postfach.domain.errors import PostfachError
from postfach.domain.forms.blocks import BlockKind, catches_a_provider
from postfach.domain.values import plain
from postfach.operations.inbox import blocks

commands = typer.Typer()


@commands.command()
def add(
    scope: ScopeText,
    word: Annotated[list[str] | None, typer.Option(help="A whole word or a phrase, in any letter case.")] = None,
    sender: Annotated[list[str] | None, typer.Option(help="An address, or @DOMAIN.")] = None,
    ip_hash: Annotated[list[str] | None, typer.Option(help="A network, as `spam` lists them.")] = None,
) -> None:
    """Add a block. Posts that match it are kept as spam from now on, and notify nobody."""
    given = [
        *((BlockKind.WORD, one) for one in word or ()),
        *((BlockKind.DOMAIN if one.strip().startswith("@") else BlockKind.SENDER, one) for one in sender or ()),
        *((BlockKind.NETWORK, one) for one in ip_hash or ()),
    ]
    if len(given) != 1:
        raise PostfachError("Give one of --word, --sender and --ip-hash, once.")
    block = blocks.add(target.connect(), arguments.scope(scope), *given[0])
    output.result(
        {"id": block.id}, f"The {block.kind} {block.value} is blocked in {block.scope}. Its id is {block.id}."
    )
    if catches_a_provider(block.value):
        output.remark("That is a public mail provider, so real visitors' enquiries will go to the spam too.")
    if "," in block.value:
        output.remark("It is one phrase, with its commas. For several words, add a block for each.")


@commands.command("list")
def list_blocks(scope: ScopeText) -> None:
    """List the blocks, newest first, with the number of posts that each has caught."""
    found = (
        plain(block) | {"hits": hits} for block, hits in blocks.holding_in(target.connect(), arguments.scope(scope))
    )
    output.rows(found, "id", "scope", "kind", "value", "hits", "author", empty="There are no blocks.")


@commands.command()
def remove(identifier: Id) -> None:
    """Remove a block. The posts that it has caught stay in the spam."""
    blocks.remove(target.connect(), identifier)
    output.result({"id": identifier}, "Removed.")
