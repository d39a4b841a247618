"""A selftest's steps, and what became of each."""

from collections.abc import Callable
from enum import StrEnum

from postfach import store
from postfach.domain.errors import PostfachError
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.transport import aws


class Result(StrEnum):
    OK = "ok"
    FAILED = "failed"
    SKIPPED = "skipped"


class Report(Value):
    step: str
    result: Result
    seconds: float
    # What the step has shown, why it was skipped, or the likely cause of its failure.
    text: str


class Step(Value):
    name: str
    # Returns a sentence on what it has shown, or raises an error that names the likely cause.
    attempt: Callable[[], str]
    # The name of the step that must have passed before this one.
    needs: str = ""
    # Why this deployment or this run cannot show the step, if that is so.
    obstacle: str = ""

    def run(self, passed: set[str]) -> Report:
        if self.obstacle or (self.needs and self.needs not in passed):
            return Report(self.name, Result.SKIPPED, 0, self.obstacle or f"It needs the step '{self.needs}'.")
        began = clock.now()
        try:
            result, text = Result.OK, self.attempt()
        except store.Unavailable as error:
            result, text = Result.FAILED, aws.explain(error.cause or error)
        except (PostfachError, *aws.ERRORS) as error:
            result, text = Result.FAILED, aws.explain(error)
        return Report(self.name, result, round((clock.now() - began).total_seconds(), 2), text)
