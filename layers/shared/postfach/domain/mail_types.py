"""The built-in mails. A new one is an entry here and its files in `rendering/defaults/`."""

from datetime import timedelta

from postfach.domain.values import Value

SUBMISSION = "form.submitted"
DIGEST = "form.digest"
FORM_ALERT = "form.alert"
CUSTOM_MAIL = "mail.requested"
TEST_MAIL = "mail.tested"
ACCOUNT_UPDATED = "account.updated"
ACCOUNT_DELETED = "account.deleted"

LAYOUT = "layout"
SIGNATURE = "signature"

# Data that holds one of these names, at any depth, is wiped once the mail is finished.
SECRET_NAMES = frozenset({"code", "login_url", "ip", "location", "device", "token", "password", "secret"})


class MailType(Value):
    name: str
    event: str = SUBMISSION
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    # Makes it a code: it takes the express queue and is never sent late.
    lifetime: timedelta | None = None

    @property
    def variables(self) -> tuple[str, ...]:
        return (*self.required, *self.optional, *(["expires_at"] if self.lifetime else []))


_LOGIN = ("ip", "location", "device", "name")

NOTIFICATION = MailType(
    "contact_notification", required=("form", "fields", "files"), optional=("subject", "name", "email")
)
CONFIRMATION = MailType("contact_confirmation")
SUMMARY = MailType("contact_summary", DIGEST, ("form", "limit", "until", "count", "posts", "more", "url"))
SPAM_DIGEST = MailType("contact_spam_digest", DIGEST, ("form", "since", "count", "senders", "more", "url"))
REPLY = MailType("contact_reply", required=("message",), optional=("subject",))

BUILT_IN = {
    kind.name: kind
    for kind in (
        NOTIFICATION,
        CONFIRMATION,
        SUMMARY,
        SPAM_DIGEST,
        REPLY,
        MailType("welcome", "account.created", ("login_url",), ("name",)),
        MailType("two_factor_code", "login.code_issued", ("code",), _LOGIN, timedelta(minutes=10)),
        MailType("new_device_login", "login.new_device", (), _LOGIN),
        MailType("password_reset_code", "password.reset_issued", ("code",), ("name",), timedelta(minutes=15)),
        MailType("password_changed", "password.changed", (), ("name",)),
        MailType("account_deactivated", "account.deactivated", (), ("reason", "name")),
    )
}
BY_EVENT = {kind.event: kind for kind in BUILT_IN.values() if kind.event not in (SUBMISSION, DIGEST)}


def is_code(template: str | None) -> bool:
    return template in BUILT_IN and BUILT_IN[template].lifetime is not None


def is_custom(template: str) -> bool:
    return template not in (*BUILT_IN, LAYOUT, SIGNATURE)


def is_from_application(template: str) -> bool:
    return is_custom(template) or (template in BUILT_IN and BUILT_IN[template].event in BY_EVENT)


def is_for_staff(template: str) -> bool:
    return template == NOTIFICATION.name or is_digest(template)


def is_digest(template: str) -> bool:
    return template in BUILT_IN and BUILT_IN[template].event == DIGEST


def is_secret(name: str, value: object) -> bool:
    if isinstance(value, list):
        return name in SECRET_NAMES or any(is_secret("", item) for item in value)
    return name in SECRET_NAMES or (isinstance(value, dict) and any(is_secret(*pair) for pair in value.items()))
