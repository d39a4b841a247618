"""The `selftest` command, which tries a running stack from outside."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from postfach.cli import arguments, output, target
from postfach.domain.errors import PostfachError
from postfach.operations.selftest.selftest import Selftest
from postfach.operations.selftest.steps import Report, Result

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def selftest(
    sender: Annotated[
        str | None, typer.Option("--from", metavar="ADDRESS", help="Also send a composed and a raw mail from there.")
    ] = None,
) -> None:
    address, actor, wired = arguments.address(sender), target.connect(), target.wired()
    test = Selftest(actor, wired.environment, wired.bucket, wired.secrets, wired.user_pool, address)
    reports: list[Report] = []
    with _on_stop(test.interrupt):
        try:
            reports += map(_shown, test.run())
            if was_interrupted := test.is_interrupted:
                typer.echo("Interrupted. Erasing the selftest's client takes a few seconds.", err=True)
        finally:
            reports.append(_shown(erasure := test.erase()))
    if output.wants_json():
        output.result(reports, "")
    if failed := [report.step for report in reports if report.result is Result.FAILED]:
        left = " The next selftest erases what is left." if erasure.result is Result.FAILED else ""
        raise PostfachError(f"Failed: {', '.join(failed)}.{left} `{target.command('doctor')}` checks the set-up.")
    if was_interrupted:
        raise PostfachError("The selftest did not finish.")


def _shown(report: Report) -> Report:
    """Prints a step as soon as it has ended. With `--json`, the line goes to standard error."""
    time = "" if report.result == "skipped" else f"{report.seconds:.1f} s"
    line = f"{report.result:8}{report.step:13}{time:>7}  {report.text}"
    typer.echo(output.harmless(line), err=output.wants_json())
    return report


@contextlib.contextmanager
def _on_stop(note: Callable[[], None]) -> Iterator[None]:
    """Has a signal call `note` and raise nothing.

    A KeyboardInterrupt could cut the erasure off. And within the SDK's signing it is swallowed, and the call hangs.
    """
    before = {number: signal.signal(number, lambda *_: note()) for number in _STOPPING}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
