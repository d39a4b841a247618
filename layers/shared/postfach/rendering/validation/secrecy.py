"""Nothing that an editor saves may carry a secret, or anything derived from one, to a host outside the site's origins.

A mail is first rendered as a draft, in which each secret is an opaque placeholder. So what the draft requests from
other hosts cannot depend on a secret, and the mail goes out only in a form that requests the same.
"""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from postfach.domain.mail import mail_types
from postfach.domain.mail.templates import RenderContext
from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.renderer import Rendered, Renderer
from postfach.rendering.sandbox.opaque import Secrets
from postfach.rendering.sandbox.run import MAX_OUTPUT
from postfach.rendering.validation.references import References, without_remote_styles


def render(
    context: RenderContext, name: str, data: Mapping[str, Any], languages: tuple[str, ...], at: datetime
) -> Rendered:
    """Renders a mail without the overrides that would leak, and records that as a fallback.

    Raises `TemplateProblem` if no template is left to use.
    """
    problems: list[TemplateProblem] = []
    for reduced in _with_fewer_overrides(context, name):
        try:
            if reduced.is_overridden and mail_types.of(name).from_application:
                rendered = Draft(reduced, name, data, languages, at).filled()
            else:
                rendered = Renderer(reduced, name, data, languages, at).render()
        except TemplateProblem as problem:
            if not (problem.is_leak or problems):
                raise
            problems.append(problem)
        else:
            passed_over = [f"the overrides of {name}: {problem.without_detail}" for problem in problems[:1]]
            return replace(rendered, fallbacks=(*rendered.fallbacks, *passed_over))
    raise problems[0]


class Draft:
    def __init__(
        self, context: RenderContext, name: str, data: Mapping[str, Any], languages: tuple[str, ...], at: datetime
    ) -> None:
        self._context, self._request = context, (name, data, languages, at)
        try:
            self._draft(open_prose=False)
        except TemplateProblem as problem:
            # The question may be about a customer's note, which is a secret only because they typed a link into it.
            if problem.cause is not Cause.ASKS_SECRET:
                raise
            self._draft(open_prose=True)

    def _draft(self, open_prose: bool) -> None:
        self._secrets = Secrets(self._context.config.settings.origins, open_prose)
        self._mail = self._render(Renderer(self._context, *self._request, self._secrets))

    def check(self, unknown: tuple[str, ...] = ()) -> References:
        """Raises `TemplateProblem` for a leak. A link that begins with one of `unknown` cannot be judged yet."""
        secrets, found = self._secrets, self._references(self._mail)
        urls = [url for url in found.urls + found.links if not (secrets.is_whole_url(url) or url.startswith(unknown))]
        leaks = [place for place in urls + found.technical if secrets.mark in place]
        leaks += found.active if secrets.mark in self._mail.html else []
        for body in (References(body, "", secrets.origins) for body in secrets.loop_bodies):
            leaks += [url for url in body.urls + body.links if not url.startswith(unknown)]
            leaks += body.structure(found.styles_load) if found.urls or body.has_comment else []
        if leaks:
            raise TemplateProblem(Cause.LEAKS, secrets.redact(leaks[0])[:120])
        return found

    def filled(self, strict: bool = False) -> Rendered:
        """The mail with its secrets' values.

        If a filter or a loop fails on a value or changes a request, the secrets show as they were given. A fallback
        would tell the editor about the value. `strict` raises instead, and is for made-up data.
        """
        if not self._secrets.values:
            return self._mail
        # The plain values go in first, so that exceeding the limit on output does not depend on a filter's success.
        drafted, unfiltered = self.check(), self._fill()
        if self._secrets.is_transformed:
            with contextlib.suppress(*() if strict else (TemplateProblem,)):
                return self._transformed(drafted, unfiltered)
        return unfiltered if self._requests_the_same(self._references(unfiltered), drafted) else self._fill(apart=True)

    def _transformed(self, drafted: References, unfiltered: Rendered) -> Rendered:
        """Renders with the real values, so that filters and loops apply.

        The result is refused unless it requests what the draft does.
        """
        used = tuple(one for one in self._context.versions if self._mail.versions.get(one.name) == one.label)
        mail = self._render(Renderer(replace(self._context, versions=used), *self._request))
        found = self._references(mail)
        # A secret may hold a visitor's link, and `replace` could spell a code in the case or the length of that.
        is_respelt = self._secrets.is_rewritten and found.links != self._references(unfiltered).links
        if mail.fallbacks or is_respelt or not self._requests_the_same(found, drafted):
            raise TemplateProblem(Cause.LEAKS, "a filter or a loop")
        return replace(mail, fallbacks=self._mail.fallbacks)

    def _fill(self, apart: bool = False) -> Rendered:
        subject, text = (
            self._secrets.fill(part, MAX_OUTPUT, apart=apart) for part in (self._mail.subject, self._mail.text)
        )
        html = self._secrets.fill(self._mail.html, MAX_OUTPUT, html=True, apart=apart)
        return replace(self._mail, subject=subject.strip(), html=html, text=text)

    def _requests_the_same(self, found: References, drafted: References) -> bool:
        secrets = self._secrets
        links, written = Counter(found.links), Counter(link for link in drafted.links if secrets.mark not in link)
        # A secret may itself hold a link or look like one, as a browser's name does.
        given = References("", " ".join(map(str, secrets.values)), secrets.origins)
        return (
            found.urls == [secrets.fill(url, MAX_OUTPUT).strip() for url in drafted.urls]
            and written <= links
            and all(map(given.has, links - written))
            and found.active == drafted.active
            and (not found.urls or found.structure(found.styles_load) == drafted.structure(drafted.styles_load))
        )

    def _render(self, renderer: Renderer) -> Rendered:
        mail, secrets = renderer.render(), self._secrets
        return replace(mail, html=without_remote_styles(mail.html, secrets.origins)) if secrets.values else mail

    def _references(self, mail: Rendered) -> References:
        return References(mail.html, f"{mail.subject} {mail.text}", self._secrets.origins)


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
