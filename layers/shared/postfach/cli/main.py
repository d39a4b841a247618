"""`postfach` and its own options. What only a running command needs is imported late, so that the help is quick."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from postfach.cli.catalogue import Catalogue
from postfach.domain.errors import PostfachError
from postfach.domain.tenancy.config import DEFAULT_STAGE

_OBJECTS_PER_COLLECTION = 100_000

app = typer.Typer(cls=Catalogue, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(f"postfach {metadata.version('postfach')}")
        raise typer.Exit


@app.callback()
def options(
    local: Annotated[bool, typer.Option("--local", help="Talk to the running `postfach dev`.")] = False,
    stage: Annotated[str | None, typer.Option(help=f"Talk to this deployed stage, not to {DEFAULT_STAGE}.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Contact forms and transactional mail in your own AWS account.

    A SCOPE is system, TENANT, TENANT/SITE or TENANT/SITE/FORM.
    """
    from postfach.cli import output, target
    from postfach.foundation import telemetry

    if local and stage:
        raise PostfachError("Give --local or --stage, not both.")
    target.choose(None if local else stage or DEFAULT_STAGE)
    output.choose(as_json)
    telemetry.logger.registered_handler.stream = sys.stderr  # type: ignore[attr-defined]
    telemetry.logger.setLevel("WARNING")


def main() -> None:
    # Most objects come from imports and live to the end. Searching them for garbage, at the usual pace and again at
    # the exit, would take a fifth of a command's CPU.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(options_first(sys.argv[1:]))
    except Exception as error:
        from postfach.cli import failures

        if not isinstance(error, failures.EXPECTED):
            raise
        sys.exit(failures.sentence(error))


def options_first(words: list[str]) -> list[str]:
    """Moves `postfach`'s own options before the command, the only place where the parser takes them.

    People also write them after it.
    """
    own: list[str] = []
    others: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            others += [word, *remaining]
        elif word == "--stage":
            if (name := next(remaining, None)) is None:
                raise PostfachError("--stage needs the name of a stage.")
            own += [word, name]
        elif word in ("--json", "--local") or word.startswith("--stage="):
            own.append(word)
        else:
            others.append(word)
    return own + others
