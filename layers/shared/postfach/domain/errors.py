"""Errors whose text is a sentence for the person who caused them."""


class PostfachError(Exception):
    pass


class Invalid(PostfachError, ValueError):
    pass


class NotFound(PostfachError):
    """The thing asked for does not exist, or exists in someone else's scope."""


class Forbidden(PostfachError):
    pass


class Conflict(PostfachError):
    """Someone else wrote first. Read again and decide again."""
