"""Running locally, and the configuration file."""

import re
from pathlib import Path
from typing import Annotated

import typer

from postfach import config_file
from postfach.cli import output, target
from postfach.cli.arguments import DryRun
from postfach.domain.errors import Invalid
from postfach.domain.tenancy.settings import inherit
from postfach.operations.tenancy import configuration

app = typer.Typer()


@app.command()
def dev(
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    config: Annotated[Path | None, typer.Option(help="By default postfach.toml, or else the example.")] = None,
    smtp: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Send there, not to the built-in mailbox.")
    ] = None,
    tick: Annotated[float, typer.Option(min=0.05, help="Seconds between the schedules' runs.")] = 10,
) -> None:
    """Run everything on this machine, without AWS."""
    from postfach.local import runner

    if smtp and not re.fullmatch(r".+:\d{1,5}", smtp):
        raise Invalid(f"Write --smtp as HOST:PORT, such as 127.0.0.1:1025, not {smtp!r}.")
    read = config_file.read(config or config_file.own_or_example())
    # This raises for a form without `notify`, before anything is started.
    inherit(read.declarations)
    runner.run(port, read, smtp, tick, lambda line: print(line, flush=True))


@app.command()
def init() -> None:
    """Write an example postfach.toml."""
    file = config_file.DEFAULT
    if file.exists():
        raise Invalid(f"{file} exists already, and is left as it is.")
    file.write_bytes(config_file.EXAMPLE.read_bytes())
    output.result({"file": str(file)}, f"Wrote {file}. Put your own addresses in it.")


@app.command()
def apply(file: Annotated[Path, typer.Argument()] = config_file.DEFAULT, dry_run: DryRun = False) -> None:
    """Create or update the file's tenants, sites and forms. It deletes nothing."""
    declarations = config_file.read(file).declarations
    changes = configuration.apply(target.connect(), declarations, dry_run)
    output.rows(changes, "scope", "action", "settings", empty=f"{file} names no tenants.")
    if dry_run and not output.wants_json():
        print("Nothing was changed.")
