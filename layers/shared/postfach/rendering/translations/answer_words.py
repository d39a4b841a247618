"""An enquiry's labels, choices and dates in a reader's words, as a mail, a chat and the inbox show them."""

import contextlib
from collections.abc import Iterable
from datetime import date, datetime

from postfach.domain.forms import answers, field_names
from postfach.domain.forms.answers import Answer, Label
from postfach.domain.forms.submission import Fields, File, Submission
from postfach.domain.mail.templates import BUILT_IN_LEVEL
from postfach.rendering.translations import prose
from postfach.rendering.translations.translator import CHOICE, LABEL, Translator

_MAX_QUOTED = 5000


def label(translator: Translator, seen: Label) -> str:
    """A saved translation, else the page's label, else a built-in translation, else the placeholder, else the name."""
    own = translator.find(LABEL + seen.field)
    if seen.text and not (own and own.level != BUILT_IN_LEVEL):
        return seen.text
    found = own or translator.find(LABEL + field_names.usual(seen.field))
    return prose.read(found.text, str).plain if found else seen.placeholder or seen.field


def value(translator: Translator, answer: Answer) -> str:
    translated = [_choice(translator, answer.name, posted) for posted, _ in answer.values]
    if answer.is_bare_file_name:
        return translator.text("answer.bare_file_name", lambda _: answer.text)
    if answer.seen.is_ticked is not None and not any(translated):
        return translator.text("answer.ticked" if answer.seen.is_ticked else "answer.not_ticked", lambda _: answer.text)
    shown = (
        own or words or (_date(translator, posted) if answer.seen.is_date else answers.as_typed(posted))
        for own, (posted, words) in zip(translated, answer.values, strict=True)
    )
    return answers.joined(list(shown))


def pairs(translator: Translator, given: Iterable[Answer]) -> Fields:
    return tuple((label(translator, one.seen), value(translator, one)) for one in given)


def files(translator: Translator, submission: Submission) -> dict[str, list[File]]:
    """The files by the label of the field that they came from."""
    found: dict[str, list[File]] = {}
    for file in submission.files:
        found.setdefault(label(translator, submission.label_of(file.field)), []).append(file)
    return found


def choices(translator: Translator, given: Iterable[Answer]) -> list[dict[str, str]]:
    """The answers whose value has a translation. They hold no visitor's text, so they can be mailed to any address."""
    found = []
    for answer in given:
        chosen = dict.fromkeys(filter(None, (_choice(translator, answer.name, posted) for posted, _ in answer.values)))
        if chosen:
            shown = {"label": label(translator, Label(answer.name)), "value": answers.joined(list(chosen))}
            found.append({"name": answer.name} | shown)
    return found


def quote(translator: Translator, given: Iterable[Answer]) -> str:
    """The answers as a reply quotes them. A message that stands alone needs no label."""
    read = pairs(translator, given)
    lines = (f"{name}:\n{text}" if "\n" in text else f"{name}: {text}" for name, text in read)
    whole = read[0][1] if len(read) == 1 else "\n".join(lines)
    return f"{whole[:_MAX_QUOTED]} …" if len(whole) > _MAX_QUOTED else whole


def _choice(translator: Translator, field: str, posted: str) -> str:
    found = translator.find(f"{CHOICE}{field}.{posted}")
    return prose.read(found.text, str).plain if found else ""


def _date(translator: Translator, posted: str) -> str:
    """The value of a date input, or of one for a date and a time. That time is the visitor's, so it has no zone."""
    from babel import dates

    from postfach.rendering.translations.formats import locale_of

    locale = locale_of(translator.language)
    with contextlib.suppress(ValueError):
        day = dates.format_date(date.fromisoformat(posted[:10]), "long", locale)
        time = datetime.fromisoformat(posted).time()
        return f"{day}, {dates.format_time(time, 'short', locale=locale)}" if posted[10:] else day
    return posted
