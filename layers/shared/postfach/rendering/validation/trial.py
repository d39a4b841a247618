"""Tries a template with made-up data: for a preview, and before it is saved."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from postfach.domain.forms import confidentiality
from postfach.domain.forms.submission import Fields
from postfach.domain.mail import mail_types
from postfach.domain.mail.mail_types import BUILT_IN, LAYOUT, SIGNATURE
from postfach.domain.mail.templates import RenderContext, Template, Version
from postfach.rendering import lookup, samples
from postfach.rendering.enquiry_data import Enquiry
from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.renderer import Rendered, Renderer, check_slips, part
from postfach.rendering.sandbox import sandbox
from postfach.rendering.sandbox.sandbox import Compiled
from postfach.rendering.translations.prose import PLACEHOLDER
from postfach.rendering.translations.translator import BUILT_IN_LANGUAGES, CHOICE, Translator
from postfach.rendering.validation import mistakes

# The mail in which a layout or a signature is previewed and tried.
_SHOWN_WITH = "welcome"


def check(context: RenderContext, name: str, template: Template, now: datetime, was_sent: bool = False) -> None:
    """Raises `TemplateProblem` for anything that is sure to fail, also in a branch that the samples do not take."""
    with part("html"):
        if not template.html.strip():
            raise TemplateProblem(Cause.EMPTY)
    data = _data(context, name, template, now)
    known = variables(context, name, now) if not mail_types.is_custom(name) else [*variables(context, name, now), *data]
    for label, compiled in _parts(template):
        with part(label):
            _check_names(compiled, known, Translator(context, ()))
            # An unchanged part skips these checks: it has been sent like this, and must not block a change to another.
            if not was_sent and all(
                getattr(template, label) != getattr(one.template, label) for one in lookup.candidates(context, name)
            ):
                mistakes.check(getattr(template, label), html=label == "html")
                _check_groups(compiled, data)
                # A signature may be left blank on purpose.
                if label == "html" and name != SIGNATURE and not mistakes.shows_something(template.html):
                    raise TemplateProblem(Cause.SHOWS_NOTHING)
    if problem := slip(context, name, template):
        raise problem
    content = Template(html="<p>…</p>", text="…") if name == LAYOUT else None
    for tag in {context.config.settings.locale, *BUILT_IN_LANGUAGES}:
        for sample in (data, _data(context, name, template, now, sparse=True)):
            _renderer(_with(context, name, template), name, sample, tag, now).fill(name, template, content)


def preview(
    context: RenderContext, name: str, template: Template, tag: str, now: datetime, data: Mapping[str, Any]
) -> Rendered:
    check(context, name, template, now)
    sample = _data(context, name, template, now) | dict(data)
    sample = confidentiality.variables(mail_types.of(name), sample, context.config.settings)
    return _renderer(_with(context, name, template), name, sample, tag, now).render()


def slip(context: RenderContext, name: str, template: Template) -> TemplateProblem | None:
    """The first way in which the template could leak a value to another host, in any language, or None."""
    added = (tag for level in context.levels for tag in level.translations)
    try:
        for tag in dict.fromkeys([*BUILT_IN_LANGUAGES, *added]):
            check_slips(context, Translator(context, [tag]), name, template)
    except TemplateProblem as problem:
        return problem
    return None


def variables(context: RenderContext, name: str, now: datetime) -> list[str]:
    """What the template may use, beside a custom template's own data."""
    data = samples.data(BUILT_IN[name], now) if name in BUILT_IN else {}
    seen = _renderer(context, name, data, context.config.settings.locale, now).variables(name)
    return [
        f"{variable}.{key}" if key else variable
        for variable, value in sorted(seen.items(), key=lambda pair: pair[0] not in (*data, "content"))
        for key in (value if isinstance(value, dict) else [""])
    ]


def _check_names(compiled: Compiled, known: list[str], translator: Translator) -> None:
    groups = {name.partition(".")[0] for name in known if "." in name}
    for use in compiled.variables:
        root, _, attribute = use.name.partition(".")
        unknown = use.name not in known if root in groups and attribute else root not in {*known, *groups}
        if unknown:
            raise TemplateProblem(Cause.UNKNOWN_VARIABLE, repr(use.name), use.line)
    for use in compiled.keys:
        if not translator.find(use.name):
            raise TemplateProblem(Cause.UNKNOWN_KEY, repr(use.name), use.line)


def _check_groups(compiled: Compiled, data: Mapping[str, Any]) -> None:
    groups = {"site", "tenant", *(name for name, value in data.items() if isinstance(value, list | Enquiry))} - {
        "quote"
    }
    free = {use.name for use in compiled.variables}
    for use in compiled.shown:
        if use.name in groups & free:
            raise TemplateProblem(Cause.GROUP, f"{{{{ {use.name} }}}}", use.line)


def _data(context: RenderContext, name: str, template: Template, now: datetime, sparse: bool = False) -> dict[str, Any]:
    if not mail_types.is_custom(name):
        return samples.data(BUILT_IN.get(name, BUILT_IN[_SHOWN_WITH]), now, sparse, () if sparse else _chosen(context))
    parts = [compiled for _, compiled in _parts(template)]
    names = {use.name.partition(".")[0] for compiled in parts for use in compiled.variables}
    for key in {use.name for compiled in parts for use in compiled.keys}:
        names.update(
            placeholder for text in Translator(context, ()).every_text(key) for placeholder in PLACEHOLDER.findall(text)
        )
    common = {variable.partition(".")[0] for variable in variables(context, name, now)}
    return {variable: samples.Blank(variable) for variable in names - common}


def _chosen(context: RenderContext) -> Fields:
    """Sample fields: for each field whose choices have translations, one of those choices."""
    keys = (key for level in context.levels for texts in level.translations.values() for key in texts)
    pairs = (key.removeprefix(CHOICE).partition(".")[::2] for key in keys if key.startswith(CHOICE))
    return tuple(dict(pairs).items())


def _parts(template: Template) -> Iterator[tuple[str, Compiled]]:
    for label, source in (("subject", template.subject), ("html", template.html), ("text", template.text)):
        with part(label):
            compiled = sandbox.compiled(source, html=label == "html")
        yield label, compiled


def _with(context: RenderContext, name: str, template: Template) -> RenderContext:
    """The render context with a draft as the template in force. It is unchanged if the draft is in force already."""
    if [candidate.template for candidate in lookup.candidates(context, name)[:1]] == [template]:
        return context
    return replace(context, versions=(Version("", context.config.scope, name, 0, "", template), *context.versions))


def _renderer(context: RenderContext, name: str, data: Mapping[str, Any], tag: str, now: datetime) -> Renderer:
    return Renderer(context, _SHOWN_WITH if name in (LAYOUT, SIGNATURE) else name, data, (tag,), now)
