"""Nothing that an editor saves may carry a secret, or anything derived from one, to a host outside the site's origins.

A mail with secrets is also rendered with stand-ins, which answer the conditions on their values both ways. No
stand-in may show in what the mail asks of other hosts, and every rendering must ask the same of them as the real one.
"""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from postfach.domain import mail_types
from postfach.domain.templates import RenderContext
from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.references import References, without_remote_styles
from postfach.rendering.renderer import Rendered, Renderer
from postfach.rendering.stand_ins import MARK, StandIns

_MAX_CPU_SECONDS = 2.0


def render(
    context: RenderContext, name: str, data: Mapping[str, Any], languages: tuple[str, ...], at: datetime
) -> Rendered:
    """Leaves out the overrides that would leak, and records that as a fallback. Raises if none is left to use."""
    stand_ins = _stand_ins(context, name, data)
    if not stand_ins.secrets or not context.is_overridden:
        return Renderer(context, name, data, languages, at).render()
    problems: list[TemplateProblem] = []
    for reduced in _with_fewer_overrides(context, name):
        rendered = finished(Renderer(reduced, name, data, languages, at), context)
        try:
            if reduced.is_overridden:
                check(reduced, name, data, languages, at, rendered)
        except TemplateProblem as problem:
            problems.append(problem)
        else:
            passed_over = [f"the overrides of {name}: {problem.without_detail}" for problem in problems[:1]]
            return replace(rendered, fallbacks=(*rendered.fallbacks, *passed_over))
    raise problems[0]


def check(
    context: RenderContext,
    name: str,
    data: Mapping[str, Any],
    languages: tuple[str, ...],
    at: datetime,
    real: Rendered | None = None,
) -> None:
    """Raises `TemplateProblem` for a leak."""
    stand_ins = _stand_ins(context, name, data)
    variants = list(_variants(context, name, stand_ins, languages, at))
    # In a trial, a link that begins with `[name]`, which only the application knows, cannot be judged yet.
    unknown = () if real else ("[",)
    asked = [
        [url for url in one.outside if not stand_ins.is_as_given(url) and not url.startswith(unknown)]
        for one in variants
    ]
    for found, urls in zip(variants, asked, strict=True):
        _refuse([url for url in urls if MARK in url] + [place for place in found.technical if MARK in place])
        _refuse(_difference(urls, asked[0]))
        _refuse(_difference(found.structure, variants[0].structure) if urls else [])
    if real:
        # A secret may itself be a link or look like one, as a browser's name does.
        secrets = "\n".join(stand_ins.secrets).casefold()
        actual = _references(real, context)
        sides = (asked[0], actual.outside)
        _refuse(_difference(variants[0].structure, actual.structure) if asked[0] else [], shown=False)
        _refuse(_difference(*([url for url in side if url.casefold() not in secrets] for side in sides)), shown=False)


def _stand_ins(context: RenderContext, name: str, data: Mapping[str, Any]) -> StandIns:
    if mail_types.of(name).from_application:
        return StandIns(data, context.config.settings.origins)
    return StandIns({}, ())


def _variants(
    context: RenderContext, name: str, stand_ins: StandIns, languages: tuple[str, ...], at: datetime
) -> Iterator[References]:
    """A way that fails or is not reached counts as one that asks nothing, so the others may ask nothing either."""
    nothing, ends = References("", "", "", ()), time.thread_time() + _MAX_CPU_SECONDS
    while time.thread_time() < ends:
        try:
            rendered = finished(Renderer(context, name, stand_ins.data, languages, at, stand_ins.new_run), context)
        except TemplateProblem:
            yield nothing
        else:
            found = _references(rendered, context)
            _refuse(found.active if MARK in rendered.html else [])
            yield found
        if not stand_ins.branches.advance():
            return
    yield nothing


def _with_fewer_overrides(context: RenderContext, name: str) -> Iterator[RenderContext]:
    own = [version for version in context.versions if version.name == name]
    frame = [version for version in context.versions if version.name != name]
    for passed_over in range(len(own) + (not mail_types.is_custom(name))):
        yield replace(context, versions=(*own[passed_over:], *frame))
        if frame:
            yield replace(context, versions=tuple(own[passed_over:]))
    if not mail_types.is_custom(name):
        yield RenderContext(context.config)
    elif not own:
        yield context


def finished(renderer: Renderer, context: RenderContext) -> Rendered:
    rendered = renderer.render()
    return replace(rendered, html=without_remote_styles(rendered.html, context.config.settings.origins))


def _references(rendered: Rendered, context: RenderContext) -> References:
    return References(rendered.subject, rendered.html, rendered.text, context.config.settings.origins)


def _difference(one: list[str], other: list[str]) -> list[str]:
    return [] if one == other else sorted({*one} ^ {*other}) or ["a condition on it"]


def _refuse(culprits: list[str], shown: bool = True) -> None:
    if culprits:
        raise TemplateProblem(Cause.LEAKS, culprits[0][:120].replace(MARK, "…") if shown else "a link or a picture")
