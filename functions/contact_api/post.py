"""A post as it was sent, and its limits."""

import base64
import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from typing import Annotated

import msgspec
from msgspec.structs import replace

from postfach.domain.forms.answers import Label
from postfach.domain.forms.digests import defused
from postfach.domain.forms.field_names import HONEYPOTS
from postfach.domain.forms.submission import MAX_ENCLOSED_MEGABYTES, MAX_FIELDS, MAX_TEXT, Fields, first_value
from postfach.domain.tenancy.settings import Settings
from postfach.domain.values import Value
from postfach.runtime import web
from postfach.runtime.web import HttpError

# form.js uploads files to the bucket, and describes them in these fields.
FILES, GRANT = "_postfach_files", "_postfach_grant"
# The field in which form.js sends the labels of the other fields.
_LABELS = "_postfach_labels"
_MAX_LABELS, _MAX_OPTIONS, _MAX_LABEL_LENGTH = 100, 100, 200
# The field in which form.js sends a random key for each filled-in form.
IDEMPOTENCY_KEY = "_idempotency_key"

# The control and verification fields. They are not part of the message, and are not stored.
_STEERING = frozenset(
    {"_next", "_language", "_charset_", "altcha", "g-recaptcha-response", "h-captcha-response", "cf-turnstile-response"}
    | {"frc-captcha-solution", "frc-captcha-response", FILES, GRANT, IDEMPOTENCY_KEY, _LABELS}
)


class Upload(Value):
    field: str
    name: str
    size: Annotated[int, msgspec.Meta(ge=0)]
    # The file's checksum, in base64 as S3 expects it.
    sha256: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9+/]{43}=\Z")]


class Enclosed(Upload):
    """A file that came within the request."""

    content: bytes


class Post(Value, dict=True):
    fields: Fields
    uploads: tuple[Upload, ...] = ()
    honeypots: frozenset[str] = HONEYPOTS

    def with_honeypot(self, name: str | None) -> "Post":
        return replace(self, honeypots=HONEYPOTS | {name.removesuffix("[]")}) if name else self

    @property
    def is_from_script(self) -> bool:
        return bool(self.value(_LABELS))

    @property
    def uses_bucket(self) -> bool:
        return not all(isinstance(upload, Enclosed) for upload in self.uploads)

    def max_megabytes(self, settings: Settings) -> int:
        return settings.upload_megabytes if self.uses_bucket else min(settings.upload_megabytes, MAX_ENCLOSED_MEGABYTES)

    @property
    def file_bytes(self) -> int:
        return sum(upload.size for upload in self.uploads)

    def value(self, name: str) -> str:
        return first_value(self.fields, name)

    @property
    def kept(self) -> Fields:
        return tuple(
            (name, value)
            for name, value in self.fields
            if name not in _STEERING and (name not in self.honeypots or _is_filled(value))
        )

    @cached_property
    def described(self) -> dict[str, Label]:
        """The labels that form.js sent for the page's fields, by field name. Empty if they are missing or malformed."""
        try:
            sent = msgspec.json.decode(self.value(_LABELS) or "[]", type=list[Label])
        except (msgspec.DecodeError, RecursionError):
            return {}
        return {label.field.removesuffix("[]"): label for label in sent}

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """The labels of the kept fields, each as one short line without a link."""
        names = {*(name for name, _ in self.kept), *(upload.field for upload in self.uploads)}
        kept = (self._tidied(name, label) for name, label in self.described.items() if name in names)
        return tuple(islice(kept, _MAX_LABELS))

    def _tidied(self, name: str, label: Label) -> Label:
        posted = {value for field, value in self.fields if field == name}
        options = [(value, _line(words)) for value, words in label.options[:_MAX_OPTIONS] if value in posted]
        text, placeholder = _line(label.text, defused), _line(label.placeholder, defused)
        return Label(name, text, label.is_ticked, placeholder, tuple(options), label.is_date)

    @property
    def units(self) -> int:
        """The post's cost in `posts_per_day`: one, and one more for each 8 KB of text and each MB of files."""
        text = sum(len(name.encode()) + len(value.encode()) for name, value in self.kept)
        text += len(self.value(_LABELS).encode()) if self.labels else 0
        return 1 + text // 8192 + self.file_bytes // 2**20

    @property
    def trapped(self) -> bool:
        return any(name in self.honeypots for name, _ in self.kept)


def of(pairs: Iterable[tuple[str, str]], enclosed: Iterable[Upload] = ()) -> Post:
    fields = _tidy(pairs)
    uploads = [*enclosed]
    if described := first_value(fields, FILES):
        if uploads:
            raise web.http_error(400, "UNREADABLE", f"A post has either files or {FILES}, and not both.")
        try:
            uploads = msgspec.json.decode(described, type=list[Upload])
        except (msgspec.DecodeError, RecursionError) as error:
            raise web.http_error(400, "UNREADABLE", f"{FILES} cannot be read: {str(error)[:200]}.") from None
    return Post(
        fields, tuple(replace(one, field=one.field.removesuffix("[]"), name=_file_name(one.name)) for one in uploads)
    )


def enclosed(field: str, name: str, content: bytes) -> Upload:
    return Enclosed(field, name, len(content), base64.b64encode(hashlib.sha256(content).digest()).decode(), content)


def _file_name(sent: str) -> str:
    name = sent.replace("\\", "/").rpartition("/")[2] or "file"
    # A name is cut to what a file system allows, which also fits into one line of a mail's header.
    return name if len(name.encode()) <= 255 else f"{name[:50]}…{name[-12:]}"


def _tidy(pairs: Iterable[tuple[str, str]]) -> Fields:
    """Normalises line breaks and drops `[]` from names. Raises as soon as the text or the fields pass their limit."""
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


def _line(sent: str, tidy: Callable[[str], str] = str.strip) -> str:
    text = tidy("".join(letter if letter.isprintable() else " " for letter in sent[: 2 * _MAX_LABEL_LENGTH]))
    return text if len(text) <= _MAX_LABEL_LENGTH else text[: _MAX_LABEL_LENGTH - 1] + "…"


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_filled(honeypot: str) -> bool:
    # Scripts send an unticked checkbox as false.
    return honeypot.strip() not in ("", "false")
