"""What a visitor posted."""

import re
from datetime import datetime, timedelta
from enum import StrEnum

from postfach.domain.address import Address
from postfach.domain.errors import Outdated
from postfach.domain.forms import answers, field_names
from postfach.domain.forms.answers import Answer, Label
from postfach.domain.forms.field_names import HONEYPOTS, NamePart
from postfach.domain.statistics import Measure
from postfach.domain.values import Value

Fields = tuple[tuple[str, str], ...]

# How long the files that a browser has uploaded wait for their post.
GRANT_LIFETIME = timedelta(hours=6)

# The limit on all files within one request. Lambda accepts little more.
MAX_ENCLOSED_MEGABYTES = 4
MAX_FILES, MAX_FIELDS = 10, 500
# The limit on the bytes of all fields' names and values.
MAX_TEXT = 128 * 1024

# How many bytes of files a notification attaches. Every mail server takes this much.
_MAX_ATTACHED_BYTES = 4 * 2**20

# Fields that other form services treat as commands. Here they are stored and left out of the mail.
IGNORED_ORDERS = frozenset({"_cc", "_bcc", "_to", "_autoresponse", "_template", "_captcha", "_format", "_webhook"})
# These fields were meant for a form service and not for the owner, so they are left out of the mail too.
_FOR_THE_SERVICE = frozenset({"redirect", "access_key", "form-name"})
_LABELS = {"_subject": "subject", "_replyto": "email"}

# What a mail program shows as a link: a URL, or a host that begins with `www.` or is followed by a path.
_LINK = re.compile(r"(?i)https?://[\w.-]*+|(?<![\w.@/-])(?:www\.\w|(?>(?:[\w-]++\.)+)[a-z]{2,}+/\w)")

_SENTENCE = re.compile(r"(?:\b[^\W\d_]++[\s,.:;!?’']++){3}[^\W\d_]|[^\W\d_a-zA-Z]{12}")
_NUMBER_OR_ADDRESS = re.compile(r"@|(?:\d\D?){4}")
# SES refuses a whole mail for one file with such an ending.
_REFUSED_ENDINGS = frozenset(
    """ade adp app asp bas bat cer chm cmd com cpl crt csh der exe fxp gadget hlp hta inf ins isp its js jse ksh lib lnk
    mad maf mag mam maq mar mas mat mau mav maw mda mdb mde mdt mdw mdz msc msh msh1 msh2 mshxml msh1xml msh2xml msi msp
    mst ops pcd pif plg prf prg reg scf scr sct shb shs sys ps1 ps1xml ps2 ps2xml psc1 psc2 tmp url vb vbe vbs vps
    vsmacros vss vst vsw vxd ws wsc wsf wsh xnk""".split()  # noqa: SIM905
)


class SpamReason(StrEnum):
    HONEYPOT = "honeypot"
    CAPTCHA_MISSING = "captcha_missing"
    CAPTCHA_INVALID = "captcha_invalid"
    CAPTCHA_EXPIRED = "captcha_expired"
    CAPTCHA_REUSED = "captcha_reused"
    # The post was refused, as its website is not among the form's `origins`.
    ORIGIN = "origin"
    # The post has more links than the form's `max_links`.
    LINKS = "links"
    # The form's `spam_filter` finds the way in which the post was sent suspicious.
    BOT = "bot"
    # The post has the same address or message as one that a person has marked as spam.
    KNOWN = "known"
    # A person marked the submission as spam.
    MARKED = "marked"
    BLOCKED = "blocked"

    @property
    def is_failed_captcha(self) -> bool:
        return self.startswith("captcha_")


class File(Value):
    """An upload. Its content lies in the bucket, under the event's id and its number."""

    number: int
    field: str
    name: str
    size: int

    @property
    def attachable(self) -> bool:
        return is_attachable(self.name)


def is_attachable(name: str) -> bool:
    _, dot, ending = name.rstrip(". ").rpartition(".")
    return not dot or ending.lower() not in _REFUSED_ENDINGS


class InboxState(StrEnum):
    OPEN = "open"
    DONE = "done"
    SPAM = "spam"


class Click(Value):
    """A change that someone made through the link in a mail."""

    state: InboxState
    at: datetime


class ReceivedText(Value):
    """What a search can find of a mail that an enquiry has received, so that it need not read the mail."""

    id: str
    text: str


_NOW = {
    InboxState.OPEN: "submission.now_open",
    InboxState.DONE: "submission.now_done",
    InboxState.SPAM: "submission.now_spam",
}


class Submission(Value, tag="submission", tag_field="kind", omit_defaults=True):
    """A visitor's post, and what has become of it.

    Most fields stay empty, and are then not stored, as DynamoDB bills each started kilobyte. So every default
    must be an empty value, and never change.
    """

    fields: Fields
    # Empty if the visitor's network is not known, as for a post that the site's own server has relayed.
    ip_hash: str
    email: Address | None = None
    languages: tuple[str, ...] = ()
    user_agent: str = ""
    files: tuple[File, ...] = ()
    spam_reason: SpamReason | None = None
    # Whether the submission got no notification because the form was past its hourly limit.
    summarised: bool = False
    released: bool = False
    # The id of the digest that tells the owner of this submission, in place of a notification.
    digest: str | None = None
    category: str = ""
    # The measure under which the statistics count this submission.
    counted: Measure | None = None
    # The form's `name_field` setting at the time of the post.
    name_field: str = ""
    # Whether the submission has been answered or marked as done. For one that 0.1.0 stored, this is None until the
    # migration has looked.
    done: bool | None = False
    # Whether anyone has opened the submission in the admin.
    read: bool = False
    # Who wrote the latest reply.
    answered_by: str = ""
    # Whether that reply has failed or bounced.
    is_reply_lost: bool = False
    # Whether one of its notifications has failed or bounced.
    is_notification_lost: bool = False
    # Whether a reply's files may lie in the bucket, beside the submission's own.
    has_reply_files: bool = False
    labels: tuple[Label, ...] = ()
    # Whether it came from another service's export. Then it never causes a notification, a confirmation or a call.
    imported: bool = False
    # How often the conversation has moved on, as by a reply that was written, sent again or received.
    turns: int = 0
    # The origin of the post, if it was refused for its origin.
    refused_origin: str = ""
    # Set if a browser sent the post and the spam filter suspected it anyway, because it holds a link.
    is_plain_post: bool = False
    clicks: tuple[Click, ...] = ()
    # Whether someone with a login has answered it, or has marked it as done, open or spam.
    is_decided: bool = False
    # Whether someone with a login has taken it out of the spam.
    is_cleared: bool = False
    received: tuple[ReceivedText, ...] = ()
    # When a received mail last reopened the enquiry, was announced to the office, and was not stored, respectively.
    reopened_at: datetime | None = None
    noticed_at: datetime | None = None
    left_out_at: datetime | None = None

    @property
    def inbox_state(self) -> InboxState:
        return InboxState.SPAM if self.spam_reason else InboxState.DONE if self.done else InboxState.OPEN

    @property
    def standing(self) -> str:
        """A token of the enquiry's progress. An action sends it along, and is refused if the token is outdated."""
        return f"{self.turns}:{self.inbox_state}"

    def require_standing(self, seen: str | None) -> None:
        if seen in (None, self.standing):
            return
        if not str(seen).startswith(f"{self.turns}:"):
            raise Outdated("submission.answered")
        raise Outdated(_NOW[self.inbox_state])

    @property
    def suspicion(self) -> str:
        """Why the submission is in the spam, as the last part of a translation key. Empty if it is not spam."""
        return "plain_link" if self.spam_reason is SpamReason.BOT and self.is_plain_post else self.spam_reason or ""

    @property
    def is_judged_by_a_person(self) -> bool:
        return self.released or bool(self.answered_by) or self.spam_reason is SpamReason.MARKED

    @property
    def is_certain_spam(self) -> bool:
        return self.spam_reason in (SpamReason.MARKED, SpamReason.BLOCKED)

    @property
    def name(self) -> str:
        named = self.name_field and first_value(self.fields, self.name_field.removesuffix("[]"))
        return named or _guess_name(self.fields)

    @property
    def subject(self) -> str:
        return first_value(self.fields, "_subject") or first_value(self.fields, "subject")

    @property
    def message(self) -> str:
        """What the visitor most likely wrote as their message: the field `message`, or else the longest value."""
        return first_value(self.fields, "message") or max((value for _, value in self.fields), key=len, default="")

    @property
    def excerpt(self) -> str:
        """The submission's preview in a list: its message, else its subject, category or choices. Never a number."""
        values = [(one.name, one.text) for one in self.shown_answers if one.text.strip() and one.seen.is_ticked is None]
        written = [value for name, value in values if field_names.usual(name) == "message"]
        written += sorted((value for _, value in values if _SENTENCE.search(value[:200])), key=len, reverse=True)
        choices = (value for name, value in values if _is_choice(name, value))
        text = next(iter(written), "") or self.subject or self._category_in_words(values) or " · ".join(choices)
        return " ".join(text[:200].split())

    def _category_in_words(self, values: list[tuple[str, str]]) -> str:
        name = next((name for name, value in self.fields if self.category and value.strip() == self.category), None)
        return dict(values).get(name or "", "")

    @property
    def option_words(self) -> list[str]:
        return [words for label in self.labels for _, words in label.options]

    @property
    def typed(self) -> list[str]:
        """The texts that searches and blocks match: field values, option labels, file names and received mails."""
        values = (answers.as_typed(value) for _, value in self.fields)
        return [*values, *self.option_words, *(file.name for file in self.files), *(one.text for one in self.received)]

    @property
    def text(self) -> str:
        """All searchable content as one text, with the field names and labels, which a visitor controls too."""
        own = [*(file.name for file in self.files), *self.option_words, *(one.text for one in self.received)]
        own += [text for label in self.labels for text in (label.text, label.placeholder)]
        return "\n".join([*(text for field in self.fields for text in field), *own])

    @property
    def links(self) -> int:
        """How many links the fields hold that a notification shows, in their values or their names."""
        texts = [*(text for field in self.shown for text in field), *self.option_words]
        return sum(len(_LINK.findall(text)) for text in texts)

    @property
    def unasked_links(self) -> int:
        """The number of the submission's links, except those that are the whole value of a field that asks for one."""
        asked = [value.strip() for name, value in self.shown if field_names.says_link(name)]
        is_one_link = (len(value.split()) == len(_LINK.findall(value)) == 1 and _LINK.match(value) for value in asked)
        return self.links - sum(map(bool, is_one_link))

    @property
    def too_large_to_attach(self) -> tuple[File, ...]:
        """The files that a notification links to, because they no longer fit after the earlier ones are attached."""
        room, left = _MAX_ATTACHED_BYTES, []
        for file in filter(lambda file: file.attachable, self.files):
            if file.size <= room:
                room -= file.size
            else:
                left.append(file)
        return tuple(left)

    def file(self, number: str) -> File | None:
        return next((file for file in self.files if str(file.number) == number), None)

    @property
    def shown(self) -> Fields:
        hidden = HONEYPOTS | IGNORED_ORDERS | _FOR_THE_SERVICE
        return tuple((_LABELS.get(name, name), value) for name, value in self.fields if name.lower() not in hidden)

    @property
    def shown_answers(self) -> list[Answer]:
        return answers.of(self.shown, self.labels)

    @property
    def own_answers(self) -> list[Answer]:
        """The answers that a visitor sees as their enquiry: all but hidden fields and their own name and address."""
        public = set(self.shown)
        seen, own = {label.field for label in self.labels}, {self.name.casefold(), (self.email or "").casefold()}
        given = [pair for pair in self.fields if field_names.is_typed_by_visitor(pair[0]) and pair in public]
        shown = answers.of([(name, value) for name, value in given if name in seen or not seen], self.labels)
        others = (one for one in shown if not field_names.name_part(one.name))
        return [one for one in others if one.values and one.values[0][0].strip().casefold() not in own]

    def label_of(self, field: str) -> Label:
        return next((label for label in self.labels if label.field == field), Label(field))


def first_value(fields: Fields, wanted: str) -> str:
    """The first filled field of that name, in any letter case."""
    return next((value.strip() for name, value in fields if name.lower() == wanted.lower() and value.strip()), "")


def _is_choice(name: str, value: str) -> bool:
    is_personal = field_names.name_part(name) or field_names.says_contact(name) or _NUMBER_OR_ADDRESS.search(value)
    return not is_personal and value not in ("true", "false") and any(map(str.isalpha, value))


def _guess_name(fields: Fields) -> str:
    parts = {field_names.name_part(name): value.strip() for name, value in reversed(fields) if value.strip()}
    whole = first_value(fields, "name") or parts.get(NamePart.WHOLE, "")
    first, last = parts.get(NamePart.FIRST, ""), parts.get(NamePart.LAST, "")
    if whole and {*first.split(), *last.split()} <= set(whole.split()):
        return whole
    return f"{first or whole} {last or whole}".strip()
