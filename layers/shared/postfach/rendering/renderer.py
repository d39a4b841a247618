"""The one renderer, for sending, previews and trials: a mail, then the signature, inside the layout.

A mail that is a whole HTML document stays as it is.
"""

import contextlib
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from markupsafe import Markup, escape
from msgspec.structs import asdict

from postfach.domain.mail import mail_types
from postfach.domain.mail.mail_types import LAYOUT, SIGNATURE
from postfach.domain.mail.message import without_nul
from postfach.domain.mail.templates import BUILT_IN_LEVEL, RenderContext, Template
from postfach.domain.values import Value
from postfach.rendering import branding, document, enquiry_data, lookup, plain_text, slips
from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.sandbox import sandbox
from postfach.rendering.sandbox.run import Run
from postfach.rendering.translations.formats import Formats
from postfach.rendering.translations.translator import Translator

# Holds the content's place while a layout's text is derived from its HTML.
_CONTENT = "\ue000content\ue000"
_QUOTE = (
    '<p class="quiet" style="margin-top: 24px">{}</p><blockquote type="cite" '
    'style="margin: 0; padding-left: 12px; border-left: 3px solid #d9dee4; white-space: pre-wrap">{}</blockquote>'
)


class Rendered(Value):
    subject: str
    html: str
    text: str
    language: str
    versions: dict[str, str]
    # Each override that failed and was passed over, with its problem.
    fallbacks: tuple[str, ...]


class Renderer:
    def __init__(
        self,
        context: RenderContext,
        name: str,
        data: Mapping[str, Any],
        languages: tuple[str, ...],
        at: datetime,
    ) -> None:
        self._context, self._name = context, name
        self._translator = Translator(context, languages, keys_of_language(context, name))
        self._data = enquiry_data.worded(data, self._translator)
        self._formats = Formats(self._translator.language, context.config.settings.timezone)
        self._common = {**branding.variables(context.config), "language": self._translator.language, "created_at": at}
        self._versions: dict[str, str] = {}
        self._fallbacks: list[str] = []

    def render(self) -> Rendered:
        """Renders the mail. A template that fails gives way to the next inherited one.

        Raises `TemplateProblem` if no level's template works. That happens only with a custom template, which has no
        built-in one to fall back on.
        """
        mail, language = self._first_that_works(self._name), self._translator.language
        if document.is_whole(mail.html):
            added = [*self._left_out(mail), *self._quote()]
            html, text = document.with_end(mail.html, _joined(added).html), _joined([mail, *added]).text
        else:
            content = _joined([mail, *self._left_out(mail), self._first_that_works(SIGNATURE), *self._quote()])
            framed = self._first_that_works(LAYOUT, content)
            html, text = document.finish(framed.html, language), framed.text
        used = (one for one in self._context.versions if self._versions.get(one.name) == one.label)
        if mail_types.of(self._name).from_application and not all(one.by_designer for one in used):
            html = document.without_remote_styles(html, self._context.config.settings.origins)
        return Rendered(mail.subject, html, text + "\n", language, self._versions, tuple(self._fallbacks))

    def fill(self, name: str, template: Template, content: Template | None = None) -> Template:
        """Renders one template by itself. `content` is what a layout wraps."""
        filled = self._layout(template, content) if content else self._mail(template, name)
        if name == self._name and not filled.subject:
            with part("subject"):
                raise TemplateProblem(Cause.EMPTY)
        given = [one for one in mail_types.of(name).credentials if name == self._name and self._data[one]]
        if given:
            _must_show(given[0], "html", [escape(self._data[one]) for one in given], filled.html)
            _must_show(given[0], "text", [str(self._data[one]) for one in given], filled.text)
        return filled

    def variables(self, name: str) -> dict[str, Any]:
        own = {LAYOUT: {"content": ""}, SIGNATURE: {}}.get(name, self._data)
        return {**self._common, **own}

    def _left_out(self, mail: Template) -> list[Template]:
        """A paragraph that names the files that are not attached, as the owner's own template may not show them."""
        files = self._data["files"] if mail_types.of(self._name).attaches_files else []
        unnamed = [file for file in files if not file["attached"] and (file["url"] or file["name"]) not in mail.text]
        if not unnamed:
            return []
        label = self._part("text", '{{ t("contact_notification.left_out") }}', self.variables(self._name))
        links = (Markup('<a href="{url}">{name}</a>' if file["url"] else "{name}").format(**file) for file in unnamed)
        html = Markup("<p>{}: {}</p>").format(label, Markup(", ").join(links))
        return [Template(html=str(html), text=plain_text.from_html(html))]

    def _quote(self) -> list[Template]:
        """The quoted enquiry that follows a reply's signature, whichever template the reply has."""
        if not (mail_types.of(self._name).answers_submission and self._data["quote"]):
            return []
        intro, quote = (
            self._part("text", '{{ t("contact_reply.wrote") }}', self.variables(self._name)),
            self._data["quote"],
        )
        # Outlook for Windows ignores `white-space`.
        html = Markup(_QUOTE).format(intro, Markup("<br>").join(quote.splitlines()))
        return [Template(html=str(html), text="\n> ".join([intro, *quote.splitlines()]))]

    def _first_that_works(self, name: str, content: Template | None = None) -> Template:
        candidates = lookup.candidates(self._context, name)
        for candidate in candidates:
            try:
                if candidate.label != BUILT_IN_LEVEL:
                    check_slips(self._context, self._translator, name, candidate.template)
                filled = self.fill(name, candidate.template, content)
            except TemplateProblem as problem:
                if candidate is candidates[-1]:
                    raise
                self._fallbacks.append(f"{name} of {candidate.label}: {problem.without_detail}")
            else:
                self._versions[name] = candidate.label
                return filled
        raise TemplateProblem(Cause.FAILED, f"the template {name} is gone")

    def _mail(self, template: Template, name: str) -> Template:
        variables = self.variables(name)
        html, text = self._both_parts(template, variables)
        return Template(self._part("subject", template.subject, variables).strip(), html, text)

    def _layout(self, template: Template, content: Template) -> Template:
        # The layout wraps a marker, so a long message counts neither in its budget nor in the text derived from it.
        html, text = self._both_parts(template, self._common | {"content": Markup(_CONTENT)})
        for name, filled in (("html", html), ("text", text)):
            if _CONTENT not in filled:
                with part(name):
                    raise TemplateProblem(Cause.MUST_SHOW, "{{ content }}")
            if filled.count(_CONTENT) > 1:
                with part(name):
                    raise TemplateProblem(Cause.NOT_ALLOWED, "A second {{ content }}")
        return Template(html=html.replace(_CONTENT, content.html), text=text.replace(_CONTENT, content.text))

    def _both_parts(self, template: Template, variables: dict[str, Any]) -> tuple[str, str]:
        html = self._part("html", template.html, variables)
        if template.text:
            return html, self._part("text", template.text, variables).strip("\n")
        with part("html"):
            return html, plain_text.from_html(html)

    def _part(self, name: str, source: str, variables: dict[str, Any]) -> str:
        with part(name):
            run = Run(variables, self._translator, self._formats)
            return without_nul(sandbox.compiled(source, html=name == "html").render(run)) if source else ""


def check_slips(context: RenderContext, translator: Translator, name: str, template: Template) -> None:
    """Raises `TemplateProblem` if a template, with these translations, would leak a value to a third party's host."""
    has_secrets = mail_types.of(name).from_application
    for label, source in asdict(template).items():
        with part(label):
            keys = {use.name for use in sandbox.compiled(source, html=label == "html").keys}
            texts = tuple((found.key, found.text) for found in map(translator.find, sorted(keys)) if found)
            slips.check(source, label == "html", has_secrets, texts, context.config.settings.origins)


@contextlib.contextmanager
def part(name: str) -> Iterator[None]:
    try:
        yield
    except TemplateProblem as problem:
        problem.part = name
        raise


def _joined(parts: list[Template]) -> Template:
    return Template(html="".join(one.html for one in parts), text="\n\n".join(one.text for one in parts).strip("\n"))


def _must_show(variable: str, name: str, values: list[str], filled: str) -> None:
    if not any(without_nul(value) in filled or _is_spelt_out(value, filled) for value in values):
        with part(name):
            raise TemplateProblem(Cause.MUST_SHOW, f"{{{{ {variable} }}}}")


def keys_of_language(context: RenderContext, name: str) -> list[str]:
    """The translation keys that decide a mail's language: it is sent in one that has at least one of them."""
    with contextlib.suppress(TemplateProblem, IndexError):
        template = lookup.candidates(context, name)[0].template
        parts = sandbox.compiled(template.subject, html=False), sandbox.compiled(template.html, html=True)
        return [key.name for compiled in parts for key in compiled.keys if not key.name.startswith("common.")]
    return []


def _is_spelt_out(code: str, filled: str) -> bool:
    """Whether the rendered text shows a code, ignoring case, markup and separators. Always false for a link."""
    characters, shown = (re.sub(r"<[^<>]*>|&#?\w+;|[\W_]", "", text).casefold() for text in (code, filled))
    return bool(characters) and "://" not in code and characters in shown
