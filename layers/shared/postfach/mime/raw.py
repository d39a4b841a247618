"""Reads the texts and files in the body of a mail that came as raw MIME."""

from collections.abc import Iterator
from email import message
from email.parser import BytesParser
from typing import cast

import webencodings

from postfach.domain.errors import PostfachError
from postfach.domain.mail.message import Headers, Texts
from postfach.mime import fields

# SES's limit on a mail's parts.
MAX_PARTS = 500
# The parser compares each line with every open boundary, so deep nesting would make it slow.
MAX_DEPTH = 20
# Reading a header's parameters takes a time that grows with the square of its length.
_MAX_PARAMETERS_LENGTH = 3000
Entity = message.Message


def is_about_body(header: str) -> bool:
    return header.lower().startswith("content-")


def parse(headers: Headers, body: bytes) -> Entity:
    """Parses a body, given its mail's headers."""
    described = ((name, fields.header_value(name, value)) for name, value in headers if is_about_body(name))
    return parse_whole(fields.header_lines(described) + b"\r\n" + body)


def parse_head(headers: Headers) -> Entity:
    """An entity without content, which tells what these headers say of a body."""
    entity = Entity()
    for name, value in headers:
        entity.set_raw(name, value[:_MAX_PARAMETERS_LENGTH])
    return entity


def parse_whole(mail: bytes) -> Entity:
    """Parses a mail. Raises `PostfachError` as soon as it has too many parts or levels."""
    attached = 0

    class Bounded(Entity):
        depth = 0

        def attach(self, payload: Entity | str) -> None:
            nonlocal attached
            attached += 1
            cast(Bounded, payload).depth = self.depth + 1
            if attached > MAX_PARTS or self.depth >= MAX_DEPTH:
                raise PostfachError(f"A mail may have {MAX_PARTS} MIME parts, nested {MAX_DEPTH} deep.")
            super().attach(payload)

        def set_raw(self, name: str, value: str) -> None:
            super().set_raw(name, value[:_MAX_PARAMETERS_LENGTH] if is_about_body(name) else value)

    return BytesParser(Bounded).parsebytes(mail)


def texts(entity: Entity) -> Texts:
    """The first HTML and the first plain text that are not files."""
    return Texts(*(next(texts_of_kind(entity, kind), "") for kind in ("html", "plain")))


def texts_of_kind(entity: Entity, subtype: str) -> Iterator[str]:
    return (_text(part) for part in _contents(entity) if part.get_content_subtype() == subtype and not _is_file(part))


def files(entity: Entity) -> list[Entity]:
    return list(filter(_is_file, _contents(entity)))


def name_of(part: Entity) -> str:
    """A file's name. Many mail programs write it as encoded words, although the standard forbids that."""
    return fields.file_name(fields.decoded((part.get_filename() or "")[:1000]))


def content_of(part: Entity) -> bytes:
    if part.is_multipart():
        return b"".join(inner.as_bytes() for inner in cast(list[Entity], part.get_payload()))
    return cast(bytes, part.get_payload(decode=True))


def _contents(entity: Entity) -> Iterator[Entity]:
    """The parts that hold something themselves. An attached mail is one such part."""
    if entity.get_content_maintype() == "multipart" and entity.is_multipart():
        for part in cast(list[Entity], entity.get_payload()):
            yield from _contents(part)
    else:
        yield entity


def _is_file(part: Entity) -> bool:
    return bool(part.get_filename()) or part.get_content_type() not in ("text/plain", "text/html")


def _text(part: Entity) -> str:
    encoding = webencodings.lookup(part.get_content_charset("")) or webencodings.UTF8
    return str(webencodings.decode(content_of(part), encoding)[0])
