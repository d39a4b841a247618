"""Reads a received mail's text and files, within bounds on time, memory and size."""

import hashlib

from functions.inbound import quotes
from postfach.domain.errors import PostfachError
from postfach.domain.forms.submission import File
from postfach.domain.mail.message import without_nul
from postfach.domain.mail.received import Body
from postfach.mime import raw
from postfach.rendering import plain_text
from postfach.rendering.problems import TemplateProblem

# A page with an enquiry's 50 mails must fit into a function's answer.
_MAX_CHARACTERS, _MAX_FILES = 20_000, 20
# The parser keeps each line by itself. The largest mail has fewer if its lines are of the usual length.
_MAX_LINES = 600_000


def read(mail: bytes, mail_id: str) -> tuple[Body, dict[File, bytes]]:
    """A mail's body and the content of its files. Both are empty if it cannot be read."""
    if mail.count(b"\n") + mail.count(b"\r") > 2 * _MAX_LINES:
        return Body(), {}
    try:
        entity = raw.parse_whole(mail)
        text, parts = _text(entity), raw.files(entity)
        contents = [(raw.name_of(part), raw.content_of(part)) for part in parts[:_MAX_FILES]]
    # Python's parser raises errors of many kinds for a malformed mail.
    except (PostfachError, TemplateProblem, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Body(), {}
    files = {file(mail_id, place, name, content): content for place, (name, content) in enumerate(contents, 1)}
    is_whole = len(text) <= _MAX_CHARACTERS and len(parts) <= _MAX_FILES
    return Body(*quotes.split(text[:_MAX_CHARACTERS]), tuple(files), is_whole), files


def file(mail_id: str, place: int, name: str, content: bytes) -> File:
    """A received mail's file. Its number is the same at each try, and no other mail's file has it."""
    number = int.from_bytes(hashlib.sha256(f"{mail_id} {place}".encode()).digest()[:6])
    return File(number, "", name.encode(errors="replace").decode()[-200:], len(content))


def _text(entity: raw.Entity) -> str:
    """The plain text, or else the HTML as text. Apple Mail cuts either into several parts around a file."""
    text = "\n".join(raw.texts_of_kind(entity, "plain")).strip()
    text = text or plain_text.from_html("".join(raw.texts_of_kind(entity, "html")))
    return without_nul(text).replace("\r\n", "\n")
