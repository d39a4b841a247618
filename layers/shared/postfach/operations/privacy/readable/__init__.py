"""An access request's answer as one page that the person can read and print, in their language."""

import tomllib
from functools import cache
from pathlib import Path

import jinja2

from postfach.domain import language
from postfach.domain.address import readable
from postfach.domain.forms import answers
from postfach.domain.forms.submission import Fields
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import SYSTEM_CONFIG, ScopeConfig
from postfach.operations.exports.views import View
from postfach.rendering.translations import answer_words
from postfach.rendering.translations.formats import Formats
from postfach.rendering.translations.translator import BUILT_IN_LANGUAGES, Translator
from postfach.store.tenancy import render_contexts

_HERE = Path(__file__).parent


def page(told: View, holder: ScopeConfig) -> bytes:
    """Renders an export as HTML. It omits the notes on what an erasure keeps: they are for the office, about others."""
    tag = _language(told, holder)
    formats = Formats(tag, holder.settings.timezone)

    @cache
    def context_of(scope: Scope) -> RenderContext:
        return render_contexts.load(scope) or RenderContext(SYSTEM_CONFIG)

    def place(scope: Scope) -> str:
        config = context_of(scope).config
        return f"{config.site_name} · {config.name}" if scope.form else config.site_name

    def answers_of(submission: View) -> Fields:
        translator = Translator(context_of(submission["scope"]), [tag])
        return answer_words.pairs(translator, answers.of(submission["fields"], submission["labels"]))

    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_HERE), autoescape=True, trim_blocks=True)
    environment.filters |= {"text": formats.text, "number": formats.number, "place": place, "answers": answers_of}
    texts = tomllib.loads((_HERE / f"{tag}.toml").read_text(encoding="utf-8"))
    shown = {"t": texts, "language": tag, "holder": holder.name, "address": readable(told["address"])}
    return environment.get_template("page.html").render(told | shown).encode()


def _language(told: View, holder: ScopeConfig) -> str:
    """The first of the person's languages that the page is written in, or else the client's."""
    own = [tag for one in (*told["submissions"], *told["events"]) for tag in one["languages"]]
    wanted = [*own, *filter(None, (one["locale"] for one in told["accounts"])), holder.settings.locale]
    return next((tag for tag in language.with_parents(wanted) if tag in BUILT_IN_LANGUAGES), language.ENGLISH)
