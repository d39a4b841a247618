"""What can be wrong with a template. The cause is a code, so that the admin can say it in the editor's language."""

from enum import Enum

from postfach.domain.errors import Invalid


class Cause(Enum):
    SYNTAX = "The syntax is wrong: {}"
    MISSING_QUOTE = "A straight quotation mark is missing in {}"
    UNCLOSED = "Something is opened here and never closed. {} is missing."
    UNOPENED = "{} is unknown, or closes something that is not open."
    SINGLE_BRACES = "{} would be sent as it is. A variable has double braces."
    GROUP = "{} holds several values. Show one of them, such as site.name, or go through a list with for."
    NOT_ALLOWED = "{} is not allowed in a template."
    UNKNOWN_FILTER = "There is no filter or test named {}."
    UNKNOWN_VARIABLE = "There is no variable {}."
    UNKNOWN_KEY = "There is no translation with the key {}."
    PLACEHOLDER = "The translation needs a value for {}."
    MUST_SHOW = "It must always show {}."
    EMPTY = "It must not be empty."
    TOO_LONG = "It is longer than {} characters."
    TOO_DEEP = "It is nested too deeply."
    TOO_COSTLY = "It loops or writes more than a mail may."
    FAILED = "It fails: {}"
    LEAKS = "A code or login link could reach a host outside the site's origins, through {}."
    ASKS_SECRET = (
        "A code or login link could reach a host outside the site's origins if a template asked about its value. "
        "Ask only whether it is there, as in {}, and loop only over it as it is."
    )


class TemplateProblem(Invalid):
    def __init__(self, cause: Cause, detail: str = "", line: int | None = None) -> None:
        super().__init__(cause, detail, line)
        self.cause, self.detail, self.line = cause, detail, line
        self.template = self.part = ""

    def __str__(self) -> str:
        return self._placed(self.cause.value.format(self.detail))

    @property
    def is_leak(self) -> bool:
        return self.cause in (Cause.LEAKS, Cause.ASKS_SECRET)

    @property
    def without_detail(self) -> str:
        """The problem as a text that is safe to store.

        A detail could quote a code, so only FAILED, which never does, keeps it.
        """
        return str(self) if self.cause is Cause.FAILED else self._placed(self.cause.name.lower().replace("_", " "))

    def _placed(self, text: str) -> str:
        place = ", ".join(filter(None, [self.part, f"line {self.line}" if self.line else ""]))
        return f"{place}: {text}" if place else text
