"""Where a visitor goes after a post. A redirect never leaves the site, so that a form is no open redirect."""

import contextlib
from urllib.parse import quote, urljoin

from functions.contact_api.post import Post
from postfach.domain.errors import Invalid
from postfach.domain.origin import origin_of, web_link
from postfach.domain.tenancy.settings import Settings
from postfach.runtime.web import Request

_MAX_LINK_LENGTH = 2000


class NextPage:
    def __init__(self, request: Request, post: Post, settings: Settings) -> None:
        pages = [request.headers.get("referer", ""), request.headers.get("origin", ""), *settings.origins]
        self._posting_page = next((page for page in pages if page.startswith("http")), "")
        self._wanted, self._settings = post.value("_next") or post.value("redirect"), settings

    def redirect(self, built_in: str) -> str:
        return quote(self._within_site() or self._settings.thank_you_url or built_in, safe="%/:?#[]@!$&'()*+,;=")

    def link(self) -> str | None:
        """The post's next page, to offer as a link when nothing says which site posted.

        A redirect could then lead anywhere, so the visitor decides whether to go there.
        """
        if self._posting_page or self._settings.thank_you_url or len(self._wanted) > _MAX_LINK_LENGTH:
            return None
        with contextlib.suppress(Invalid):
            return web_link(self._wanted)
        return None

    def _within_site(self) -> str | None:
        with contextlib.suppress(Invalid, ValueError):
            target = urljoin(self._posting_page, self._wanted)
            # If the settings list no origins, only the posting page's own origin is allowed.
            allowed = self._settings.origins or [origin_of(self._posting_page)]
            if self._wanted and len(target) <= _MAX_LINK_LENGTH and origin_of(target) in allowed:
                return target
        return None
