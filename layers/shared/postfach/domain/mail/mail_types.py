"""Each kind of mail and its policy. A new one is an entry here and its files in `rendering/defaults/`."""

from datetime import timedelta
from enum import Enum, auto
from functools import partial

from postfach.domain.jobs.job import FailureReason, Wipe
from postfach.domain.values import Value

SUBMISSION = "form.submitted"
DIGEST = "form.digest"
CUSTOM_MAIL = "mail.requested"
ACCOUNT_UPDATED = "account.updated"
ACCOUNT_DELETED = "account.deleted"

LAYOUT = "layout"
SIGNATURE = "signature"
# The template name under which a test mail is listed.
TEST = "test"

LINK_NAMES = ("login_url", "reset_url")
# Data that holds one of these names, at any depth, is wiped once the mail is finished.
SECRET_NAMES = frozenset({"code", "ip", "location", "device", "token", "password", "secret", *LINK_NAMES})


class ReplyTo(Enum):
    NOBODY = auto()
    VISITOR = auto()
    SETTING = auto()
    # The `reply_to` setting, or else the first address in `notify`: someone wrote this mail, and expects the answer.
    STAFF = auto()
    # As STAFF where the mail comes from the stage's shared sender, whose mailbox is the agency's. Otherwise as SETTING.
    STAFF_IF_SHARED_SENDER = auto()


class MailType(Value):
    name: str
    event: str
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    # The variables that the recipient is waiting for. The event brings at least one, and the mail must show one.
    credentials: tuple[str, ...] = ()
    # A lifetime makes the mail a code: it takes the express queue and is never sent late.
    lifetime: timedelta | None = None
    # The waits between the mail's attempts. If None, the form's setting decides.
    retry_seconds: tuple[int, ...] | None = (60, 300, 1800)
    # Whether the mail goes to a form's `notify` addresses, and not to the person whom its event is about.
    for_staff: bool = False
    wipe: Wipe = Wipe.NEVER
    quiet_failures: tuple[FailureReason, ...] = ()
    reply_to: ReplyTo = ReplyTo.SETTING
    attaches_files: bool = False
    # The `Auto-Submitted` header. Help desks put such mail aside, so a person's own words go without it.
    auto_submitted: str | None = "auto-generated"
    answers_submission: bool = False

    @property
    def variables(self) -> tuple[str, ...]:
        return (*self.required, *self.optional, *(["expires_at"] if self.lifetime else []))

    @property
    def express(self) -> bool:
        return self.lifetime is not None

    @property
    def continues_thread(self) -> bool:
        return self.answers_submission or self in (REPLY_COPY, NOTICE)

    @property
    def invites_replies(self) -> bool:
        return self.event == SUBMISSION and self.reply_to is not ReplyTo.NOBODY

    @property
    def is_digest(self) -> bool:
        return self.event == DIGEST

    @property
    def from_application(self) -> bool:
        return self.event not in (SUBMISSION, DIGEST)


_form_mail = partial(MailType, event=SUBMISSION, retry_seconds=None)
_digest = partial(_form_mail, event=DIGEST, for_staff=True, wipe=Wipe.WHEN_FINISHED, reply_to=ReplyTo.NOBODY)
_code = partial(MailType, credentials=("code",), retry_seconds=(10, 30, 60))
_LOGIN = ("ip", "location", "device", "name")

NOTIFICATION = _form_mail(
    "contact_notification",
    required=("form", "answers", "fields", "files", "url", "mark_url"),
    optional=("subject", "name", "email"),
    for_staff=True,
    reply_to=ReplyTo.VISITOR,
    attaches_files=True,
    auto_submitted=None,
)
CONFIRMATION = _form_mail(
    "contact_confirmation",
    required=("choices",),
    # These failures alert nobody, because any visitor can mistype an address.
    quiet_failures=(FailureReason.REFUSED, FailureReason.SUPPRESSED),
    reply_to=ReplyTo.STAFF_IF_SHARED_SENDER,
    auto_submitted="auto-replied",
)
SUMMARY = _digest("contact_summary", required=("form", "limit", "until", "count", "posts", "more", "url"))
SPAM_DIGEST = _digest("contact_spam_digest", required=("form", "since", "count", "posts", "senders", "more", "url"))
REPLY = _form_mail(
    "contact_reply",
    required=("message",),
    optional=("subject", "quote"),
    reply_to=ReplyTo.STAFF,
    auto_submitted=None,
    answers_submission=True,
)
# The visitor answers to the office's mailbox, so those who were notified of an enquiry get a copy of each reply.
REPLY_COPY = _form_mail(
    "contact_reply_copy",
    required=("message", "by", "email", "url"),
    optional=("subject",),
    for_staff=True,
    # The notification's own failure has alerted the operator to such an address.
    quiet_failures=(FailureReason.REFUSED, FailureReason.SUPPRESSED),
    reply_to=ReplyTo.VISITOR,
    auto_submitted=None,
)
# Tells the office of a received mail that went to nobody there. It has no Reply-To, so it starts no loop.
NOTICE = _form_mail("contact_notice", required=("form", "url"), for_staff=True, reply_to=ReplyTo.NOBODY)
BUILT_IN = {
    kind.name: kind
    for kind in (
        NOTIFICATION,
        CONFIRMATION,
        SUMMARY,
        SPAM_DIGEST,
        REPLY,
        REPLY_COPY,
        NOTICE,
        MailType("welcome", "account.created", ("login_url",), ("name",)),
        _code("two_factor_code", "login.code_issued", ("code",), optional=_LOGIN, lifetime=timedelta(minutes=10)),
        MailType("new_device_login", "login.new_device", (), _LOGIN),
        _code(
            "password_reset_code",
            "password.reset_issued",
            optional=("code", "reset_url", "name"),
            credentials=("code", "reset_url"),
            lifetime=timedelta(minutes=15),
        ),
        MailType("password_changed", "password.changed", (), ("name",)),
        MailType("account_deactivated", "account.deactivated", (), ("reason", "name")),
    )
}
# The type of composed mail. The brackets keep any template from having the same name.
COMPOSED = MailType("(composed)", CUSTOM_MAIL, auto_submitted=None)
BY_EVENT = {kind.event: kind for kind in BUILT_IN.values() if kind.from_application}


def of(template: str) -> MailType:
    return COMPOSED if template == COMPOSED.name else BUILT_IN.get(template) or MailType(template, CUSTOM_MAIL)


def is_used_by_forms(template: str) -> bool:
    return template in (LAYOUT, SIGNATURE) or not of(template).from_application


def is_custom(template: str) -> bool:
    return template not in (*BUILT_IN, LAYOUT, SIGNATURE)


def is_secret(name: str, value: object) -> bool:
    if isinstance(value, list):
        return name in SECRET_NAMES or any(is_secret("", item) for item in value)
    return name in SECRET_NAMES or (isinstance(value, dict) and any(is_secret(*pair) for pair in value.items()))
