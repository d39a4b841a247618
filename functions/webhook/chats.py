"""A submission as a chat message. What a visitor typed goes only where the service reads no markup."""

import html
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from postfach.domain.event import Event
from postfach.domain.forms import confidentiality
from postfach.domain.forms.submission import Fields
from postfach.domain.mail.templates import RenderContext
from postfach.domain.webhooks.webhook import Format
from postfach.rendering.translations import answer_words
from postfach.rendering.translations.translator import Translator

_MAX_FIELDS = 20
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]")
_NO_WIDTH = "\u200b"


class Message(NamedTuple):
    title: str
    fields: Fields
    link_text: str
    url: str


def message(context: RenderContext, event: Event, own_url: str) -> Message:
    config, submission = context.config, event.submission
    translator = Translator(context, [config.settings.notify_locale or config.settings.locale])

    def say(key: str) -> str:
        values = {"site": config.site_name, "form": config.name}
        return _cut(translator.text(f"chat.{key}", lambda name: values.get(name, "")), 150)

    if not submission:
        return Message(say("test"), (), say("open"), f"{own_url}/admin/inbox")
    answers = answer_words.pairs(translator, submission.shown_answers)
    fields = [(label, value.strip()) for label, value in answers if value.strip()]
    for label, files in answer_words.files(translator, submission).items():
        heading = label if label == say("files") else f"{label} ({say('files')})"
        fields.append((heading, ", ".join(file.name for file in files)))
    if len(fields) > _MAX_FIELDS:
        fields[_MAX_FIELDS - 1 :] = [("…", say("more"))]
    cleaned = tuple(
        (_cut(" ".join(_CONTROLS.sub(" ", name).split()), 40), _CONTROLS.sub("", value)) for name, value in fields
    )
    told = confidentiality.chat_fields(cleaned, config.settings)
    return Message(say("title"), told, say("open"), f"{own_url}/admin/inbox/{event.id}")


def _slack(told: Message) -> dict[str, Any]:
    def escape(text: str) -> str:
        return html.escape(text, quote=False)

    def block(kind: str, text: str) -> dict[str, Any]:
        return {"type": kind, "text": {"type": "plain_text", "text": text, "emoji": False}}

    # A Slack section holds at most 3,000 characters.
    lines = (
        re.sub(r"&\w*…$", "…", _cut(escape(f"{name}: {value}"), 2900)) for name, value in _fitted(told.fields, 8000)
    )
    link = {"type": "section", "text": {"type": "mrkdwn", "text": f"<{told.url}|{escape(told.link_text)}>"}}
    blocks = [block("header", told.title), *(block("section", line) for line in lines), link]
    return {"text": escape(told.title), "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _teams(told: Message) -> dict[str, Any]:
    def run(text: str, **style: str) -> dict[str, str]:
        # Two braces would begin a date function in Teams, so a zero-width space parts them.
        return {"type": "TextRun", "text": re.sub(r"\{(?=\{)", "{" + _NO_WIDTH, text), **style}

    # Teams takes at most 28 KB. The text goes into a RichTextBlock, as every other kind of block reads Markdown.
    rows = [[run(f"{name}: ", weight="Bolder"), run(value)] for name, value in _fitted(told.fields, 5000)]
    card = {
        "type": "AdaptiveCard",
        "version": "1.4",
        "body": [
            {"type": "RichTextBlock", "inlines": row}
            for row in ([run(told.title, weight="Bolder", size="Medium")], *rows)
        ],
        "actions": [{"type": "Action.OpenUrl", "title": told.link_text, "url": told.url}],
    }
    return {
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    }


def _discord(told: Message) -> dict[str, Any]:
    """The message for Discord, which takes 2,000 characters and shows plain text only in a code block."""
    head, foot = f"**{told.title}**\n", f"[{told.link_text}](<{told.url}>)"
    fields = tuple(
        (name.replace("`", "`" + _NO_WIDTH), value.replace("`", "`" + _NO_WIDTH)) for name, value in told.fields
    )
    room = 1980 - len((head + foot).encode())
    lines = _cut("\n".join(f"{name}: {value}" for name, value in _fitted(fields, room)), room)
    # Flag 4 turns link previews off.
    return {
        "content": head + (f"```\n{lines}\n```\n" if lines else "") + foot,
        "allowed_mentions": {"parse": []},
        "flags": 4,
    }


def _fitted(fields: Fields, room: int) -> Fields:
    """Fits the fields into `room` bytes by cutting the longest values, so a long text pushes out no phone number."""
    room -= sum(len(name.encode()) + 3 for name, _ in fields)
    share = room
    for left, size in zip(range(len(fields), 0, -1), sorted(len(value.encode()) for _, value in fields), strict=True):
        share = room // left
        if size > share:
            break
        room -= size
    return tuple((name, _cut(value, max(share, 20))) for name, value in fields)


def _cut(text: str, size: int) -> str:
    """Cuts a text to `size` bytes. Counting bytes is safe however a service counts characters."""
    return text if len(text.encode()) <= size else text.encode()[: size - 3].decode(errors="ignore") + "…"


FORMATS: dict[Format, Callable[[Message], dict[str, Any]]] = {
    Format.SLACK: _slack,
    Format.TEAMS: _teams,
    Format.DISCORD: _discord,
}
