"""The errors that a person can act on."""

from postfach.domain import refusals


class PostfachError(Exception):
    """An error whose text is a sentence for the operator or a developer. What the admin can show is a `Refusal`."""


class Refusal(PostfachError):
    """Says why something was not done. `refusals.toml` has its words, under its key and with its values.

    `field` names the input that is at fault, if one is. The subclasses only choose the HTTP status.
    """

    def __init__(self, key: str, /, field: str = "", **values: object) -> None:
        super().__init__(key)
        self.key, self.field, self.values = key, field, values

    def __str__(self) -> str:
        return refusals.for_command_line(self.key).format(field=self.field, **self.values)


class Invalid(Refusal, ValueError):
    pass


class NotFound(Refusal):
    """The thing asked for does not exist, or exists in someone else's scope."""


class Forbidden(Refusal):
    pass


class Outdated(Refusal):
    """Someone else has changed the thing since the person saw it."""


class Conflict(Refusal):
    """Someone else wrote first. Read again and decide again."""

    def __init__(self) -> None:
        super().__init__("conflict")
