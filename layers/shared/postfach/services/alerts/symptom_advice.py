"""What each symptom means, and how to fix it, for the doctor and the alert."""

from typing import NamedTuple

from postfach.domain.forms import symptoms
from postfach.domain.forms.symptoms import Symptom
from postfach.domain.tenancy.scope import Scope


class Description(NamedTuple):
    text: str
    fix: str


_OF_FORMS = {
    symptoms.WRONG_ORIGIN: Description(
        "The form {scope} refuses posts from {detail}",
        "If that website is the client's, add it to origins. Its posts are kept in the spam: release them.",
    ),
    symptoms.UNKNOWN_FORM: Description(
        "A page{of_origin} posts to the form id '{detail}', which does not exist",
        "Correct the form's action on that page, or add the form.",
    ),
    symptoms.MISSING_FIELD: Description(
        "The form {scope} refuses posts that lack the required field {detail}",
        "If the page has renamed or dropped that field, change required.",
    ),
    symptoms.NO_UPLOADS: Description(
        "The form {scope} refuses posts with a file in the field {detail}", "Set uploads = true."
    ),
    symptoms.OFF_PAGE: Description(
        "The form {scope} is no longer found at {detail}",
        "The admin's Forms page says what it answers. Put the form back, or change page_url.",
    ),
    symptoms.SILENCE: Description(
        "The form {scope} has had no post since {since:%Y-%m-%d}, where about {count:,} would be usual",
        "Send a post from its page. If the form is no longer in use, set active = false.",
    ),
}
_OF_ANY_FORM = Description(
    "The form {scope} refuses posts with {cause}{of_field}",
    "Send a post from its page. docs/forms.md explains the code.",
)
_OF_SITES = {
    symptoms.WRONG_SENDER: Description(
        "The site {scope} has mail refused that is from an address at {detail}",
        "Add that domain to sender_domains, or change the application's From.",
    ),
    symptoms.WRONG_KEY: Description(
        "The site {scope} has API calls refused, as their key {detail} is revoked or may not do that",
        "Give the application a key that works. If the key has leaked, nothing needs doing.",
    ),
}
_OF_ANY_SITE = Description(
    "The site {scope} has API calls refused with {cause}{of_field}", "The answer to the application names the cause."
)


def describe(scope: Scope, symptom: Symptom) -> Description:
    text, fix = (
        _OF_SITES.get(symptom.cause, _OF_ANY_SITE) if scope.is_site else _OF_FORMS.get(symptom.cause, _OF_ANY_FORM)
    )
    told = text.format(
        scope=scope,
        cause=symptom.cause,
        detail=symptom.detail,
        of_field=f" for the field {symptom.detail}" if symptom.detail else "",
        of_origin=f" of {symptom.origin}" if symptom.origin else "",
        since=symptom.first_at,
        count=symptom.count,
    )
    last = f" (last on {symptom.last_at:%Y-%m-%d at %H:%M} UTC)" if symptom.cause != symptoms.SILENCE else ""
    return Description(f"{told}{last}.", fix)
