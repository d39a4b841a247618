"""What can be wrong with a template. Each cause is a refusal's key, after `template.`."""

from enum import StrEnum, auto

from postfach.domain.errors import Invalid


class Cause(StrEnum):
    SYNTAX = auto()
    MISSING_QUOTE = auto()
    UNCLOSED = auto()
    UNOPENED = auto()
    SINGLE_BRACES = auto()
    GROUP = auto()
    NOT_ALLOWED = auto()
    UNKNOWN_FILTER = auto()
    UNKNOWN_VARIABLE = auto()
    UNKNOWN_KEY = auto()
    PLACEHOLDER = auto()
    MUST_SHOW = auto()
    EMPTY = auto()
    SHOWS_NOTHING = auto()
    UNCOMPILED = auto()
    TOO_LONG = auto()
    TOO_DEEP = auto()
    TOO_COSTLY = auto()
    FAILED = auto()
    LEAKS = auto()
    CLIENTS_ADDRESS = auto()
    WORDS_LOAD = auto()


class TemplateProblem(Invalid):
    """A refusal that also says in which template, part and line the fault lies."""

    def __init__(self, cause: Cause, detail: str = "", line: int | None = None) -> None:
        super().__init__(f"template.{cause}", detail=detail)
        self.cause, self.detail, self.line = cause, detail, line
        self.template = self.part = ""

    def __str__(self) -> str:
        return self._placed(super().__str__())

    @property
    def without_detail(self) -> str:
        """The problem as a text that is safe to store.

        A detail could quote a code, so only FAILED, which never does, keeps it.
        """
        return str(self) if self.cause is Cause.FAILED else self._placed(self.cause.replace("_", " "))

    def _placed(self, text: str) -> str:
        place = ", ".join(filter(None, [self.part, f"line {self.line}" if self.line else ""]))
        return f"{place}: {text}" if place else text
