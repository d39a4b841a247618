"""Which translations a template uses, and what they need from it."""

import contextlib

from postfach.domain.mail import mail_types
from postfach.domain.mail.mail_types import LAYOUT, SIGNATURE
from postfach.domain.mail.templates import RenderContext, Template
from postfach.rendering import document, lookup
from postfach.rendering.problems import TemplateProblem
from postfach.rendering.sandbox import sandbox
from postfach.rendering.sandbox.sandbox import Compiled
from postfach.rendering.translations.prose import PLACEHOLDER
from postfach.rendering.translations.translator import Translator

_COMMON = {"site", "tenant", "language", "created_at"}


def keys(context: RenderContext, name: str) -> list[str]:
    """The translation keys that the template itself uses, without its layout and signature, in reading order."""
    return list(dict.fromkeys(use.name for part in _parts(context, name) for use in part.keys))


def keys_with_frame(context: RenderContext, name: str) -> list[str]:
    is_framed = name not in (LAYOUT, SIGNATURE) and not document.is_whole(_in_force(context, name).html)
    signature, layout = (keys(context, frame) if is_framed else [] for frame in (SIGNATURE, LAYOUT))
    quote = ["contact_reply.wrote"] if mail_types.of(name).answers_submission else []
    return list(dict.fromkeys([*keys(context, name), *signature, *quote, *layout]))


def supplied(context: RenderContext, name: str, key: str) -> set[str]:
    """The placeholders that the template is sure to fill in this key's text."""
    parts = _parts(context, name)
    calls = [set(use.given) for part in parts for use in part.keys if use.name == key]
    used = {use.name for part in parts for use in part.variables if "." not in use.name}
    own = used if mail_types.is_custom(name) else set(mail_types.of(name).variables)
    return _COMMON | own | (set.intersection(*calls) if calls else set())


def unmet(context: RenderContext, name: str) -> set[tuple[str, str | None]]:
    """Finds the gaps in the translations that a template uses.

    `(key, None)` is a translation key without a text, or one of the subject's that is left out. `(key, placeholder)`
    is a placeholder in that key's text which the template leaves unfilled, so that the mail works only if an
    application's data fills it.
    """
    translator, found = Translator(context, ()), set[tuple[str, str | None]]()
    in_subject = {use.name for subject in _parts(context, name)[:1] for use in subject.keys}
    for key in keys(context, name):
        texts = translator.every_text(key)
        if key in in_subject and "" in texts:
            found.add((key, None))
        needed = {placeholder for text in texts for placeholder in PLACEHOLDER.findall(text)}
        found |= {(key, one) for one in needed - supplied(context, name, key)} if texts else {(key, None)}
    return found


def _in_force(context: RenderContext, name: str) -> Template:
    return next((candidate.template for candidate in lookup.candidates(context, name)), Template())


def _parts(context: RenderContext, name: str) -> list[Compiled]:
    template = _in_force(context, name)
    with contextlib.suppress(TemplateProblem):
        sources = ((template.subject, False), (template.html, True), (template.text, False))
        return [sandbox.compiled(source, html=html) for source, html in sources]
    return []
