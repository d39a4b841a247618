"""Suspects a post by how it came, and reads no meaning. Many bots neither run a script nor pass for a browser."""

from msgspec.structs import replace

from functions.contact_api.post import Post
from postfach.domain.forms.submission import SpamReason, Submission
from postfach.runtime.web import Request


def judged(submission: Submission, request: Request, posted: Post) -> Submission:
    mode = request.headers.get("sec-fetch-mode")
    # Safari before 16.4 sends no Sec-Fetch-Mode, so the scripts are also known by their own marks.
    if mode == "cors" or posted.is_from_script or "formspree-client" in request.headers:
        return submission
    if mode and not submission.unasked_links:
        return submission
    return replace(submission, spam_reason=SpamReason.BOT, is_plain_post=bool(mode))
