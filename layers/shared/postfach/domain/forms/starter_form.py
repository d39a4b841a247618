"""The fields of a form that a developer can start from: the admin's snippet and the demo."""

from typing import Literal, NamedTuple

from postfach.domain.forms import field_names
from postfach.domain.tenancy.settings import Settings


class Input(NamedTuple):
    name: str
    kind: Literal["text", "email", "textarea", "checkbox", "file"]
    required: bool
    # The name of the field whose label this input shows.
    labelled_as: str


def inputs(settings: Settings) -> list[Input]:
    required = dict.fromkeys(name.removesuffix("[]") for name in settings.required)

    def named(usual: str) -> str:
        """The name of the required field that means `usual`, such as `your-message` for `message`, or else `usual`."""
        return next((one for one in required if field_names.usual(one) == usual), usual)

    name, email, message = (
        settings.name_field or named("name"),
        settings.email_field or named("email"),
        named("message"),
    )
    others = [one for one in required if one not in (name, email, "email", message)]
    files = [Input(one, "file", True, one) for one in others if settings.uploads and field_names.says_file(one)]
    consents = [Input(one, "checkbox", True, one) for one in others if field_names.says_consent(one)]
    texts = [one for one in others if one not in (taken.name for taken in files + consents)]
    if settings.uploads and not files:
        files = [Input("files", "file", False, "files")]
    return [
        Input(name, "text", name in required, "name"),
        Input(email, "email", True, "email"),
        *(Input(one, "text", True, one) for one in texts),
        Input(message, "textarea", True, "message"),
        *files,
        *consents,
    ]
