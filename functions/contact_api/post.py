"""A post as it was sent, and its limits."""

from collections.abc import Iterable

from msgspec.structs import replace

from postfach.domain.field_names import HONEYPOTS
from postfach.domain.submission import Fields, first_value
from postfach.domain.values import Value
from postfach.runtime import web
from postfach.runtime.web import HttpError

MAX_TEXT = 128 * 1024
MAX_FIELDS = 500
MAX_FILES = 10
MAX_FILE_BYTES = 4 * 1024 * 1024

# These steer the post or prove something about it. They are not part of the message, and are not stored.
_STEERING = frozenset(
    {"_next", "_language", "_charset_", "altcha", "g-recaptcha-response", "h-captcha-response", "cf-turnstile-response"}
    | {"frc-captcha-solution", "frc-captcha-response"}
)


class Upload(Value):
    field: str
    name: str
    content: bytes


class Post(Value):
    fields: Fields
    uploads: tuple[Upload, ...] = ()
    honeypots: frozenset[str] = HONEYPOTS

    def with_honeypot(self, name: str | None) -> "Post":
        return replace(self, honeypots=HONEYPOTS | {name.removesuffix("[]")}) if name else self

    def value(self, name: str) -> str:
        return first_value(self.fields, name)

    @property
    def kept(self) -> Fields:
        return tuple(
            (name, value)
            for name, value in self.fields
            if name not in _STEERING and (name not in self.honeypots or _is_filled(value))
        )

    @property
    def units(self) -> int:
        """What it takes from `posts_per_day`: one, and one more for each 8 KB of text and each MB of files."""
        text = sum(len(name.encode()) + len(value.encode()) for name, value in self.kept)
        return 1 + text // 8192 + sum(len(upload.content) for upload in self.uploads) // 2**20

    @property
    def trapped(self) -> bool:
        return any(name in self.honeypots for name, _ in self.kept)


def tidy(pairs: Iterable[tuple[str, str]]) -> Fields:
    """Stops at the first pair that passes a limit."""
    fields: list[tuple[str, str]] = []
    size = 0
    for name, value in pairs:
        fields.append((_lines(name).removesuffix("[]"), _lines(value)))
        size += sum(len(text.encode()) for text in fields[-1])
        if size > MAX_TEXT:
            raise too_much_text()
        if len(fields) > MAX_FIELDS:
            raise too_many_fields()
    return tuple(fields)


def too_much_text() -> HttpError:
    return web.http_error(413, "TOO_LARGE", f"The post holds more than {MAX_TEXT // 1024} KB of text.")


def too_many_fields() -> HttpError:
    return web.http_error(413, "TOO_LARGE", f"The post has more than {MAX_FIELDS} fields.")


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_filled(honeypot: str) -> bool:
    # Scripts send an unticked checkbox as false.
    return honeypot.strip() not in ("", "false")
