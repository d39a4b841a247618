"""The rows of the table of duties: each kind of stored data, in each of its states."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from postfach.domain.tenancy.actor import OPERATOR
from postfach.domain.tenancy.scope import Scope
from postfach.operations.privacy import retention
from tests.harness.data.example import BROWSER, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.servers import ses
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.harness.users.admin import Person
from tests.harness.users.conversation import Conversation

FORM, SITE, TENANT = "acme/www/contact", "acme/www", "acme"
GRACE = "grace@example.org"
FILE = [{"filename": "a.txt", "content": list(b"PRIVATE")}]


@dataclass(frozen=True)
class Kind:
    # Stores one.
    make: Callable
    # The types of the records that it answers for.
    records: str
    owner: str
    # The command that lists it, without its scope, and a text in that list.
    command: str = ""
    shown: str = VISITOR
    # Texts that are stored for as long as it is.
    traces: tuple[str, ...] = ("PRIVATE", VISITOR)
    # A text in `VISITOR`'s access export.
    exported: str = "PRIVATE"
    # A text in its tenant's export, if that is not `shown`.
    archived: str = ""
    # Whether DynamoDB's TTL removes it, and not the cleanup.
    by_ttl: bool = False
    # Whether the change log names it. That entry stays until the tenant is deleted.
    is_logged: bool = False
    # For each duty that does not apply, why not.
    exempt: dict[str, str] = field(default_factory=dict)


def post(postfach, fields=None, **headers):
    body = multipart(({"email": VISITOR, "message": "PRIVATE"} | (fields or {})).items(), [("cv", "a.txt", b"PRIVATE")])
    answer = postfach.post(body, content_type=MULTIPART, **headers)
    postfach.run()
    return answer.json.get("id")


def withheld(postfach):
    for number in range(2):
        postfach.submit({"n": number})
        postfach.run()
    post(postfach)


def released(postfach):
    postfach.cli("submissions", "release", post(postfach, {"_gotcha": "x"}))
    postfach.wait()


def marked_and_deleted(postfach):
    submission = post(postfach, {"message": "PRIVATE " * 30})
    postfach.cli("submissions", "spam", submission)
    postfach.cli("submissions", "delete", submission)


def imported(postfach):
    with tempfile.NamedTemporaryFile("w", buffering=1) as file:
        file.write(f"date,email,message\n2041-03-01,{VISITOR},PRIVATE\n")
        postfach.cli("submissions", "import", FORM, file.name)


def imported_and_deleted(postfach):
    imported(postfach)
    postfach.cli("submissions", "delete", postfach.cli("submissions", "list", FORM)[0]["id"])


def half_applied_retention(postfach):
    post(postfach)
    retention.shorten_further(OPERATOR, postfach.wiring.bucket, Scope(FORM), has_time=lambda: False)


def reply(postfach):
    submission = postfach.submit()
    postfach.run()
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(b"QUOTE")
        postfach.cli("submissions", "reply", submission, "--message", "PRIVATE REPLY", "--attach", file.name)
    postfach.run()


def received(postfach):
    Conversation(postfach).write(text="PRIVATE MAIL", files=[("a.pdf", b"QUOTE")])


def received_from_another(postfach):
    Conversation(postfach, {"email": GRACE}).write(text="PRIVATE MAIL", files=[("a.pdf", b"QUOTE")])


def composed(prepare=lambda _: None, **fields):
    def make(postfach):
        prepare(postfach)
        mail = postfach.compose(attachments=FILE, **fields)
        postfach.run()
        return mail

    return make


def raw(postfach):
    postfach.raw(f"From: a@shop.example.com\nTo: {VISITOR}\n\nPRIVATE\n".encode())
    postfach.run()


def canceled(postfach):
    postfach.cli("mails", "cancel", composed(scheduled_at="in 20 days")(postfach))


def script(*answers):
    return lambda postfach: postfach.ses.script.extend(answers)


def account_mail(postfach):
    postfach.send("mail.requested", {"word": "PRIVATE"}, template="offer", account=None)
    postfach.run()


def call(postfach):
    # Nothing listens there.
    postfach.cli("webhooks", "add", "acme", "http://127.0.0.1:1/", "--event", "email.sent")
    composed()(postfach)


def suppression(postfach):
    composed()(postfach)
    postfach.bounce(postfach.ses.accepted[-1])


def fallback(postfach):
    postfach.set_template(FORM, "contact_notification", "<p>{{ name or 'WORDING' }}{{ 1 // (name | length - 1) }}</p>")
    postfach.cli("translations", "set", FORM, "en", "page.thanks_text", "WORDING")
    post(postfach, {"name": "x"})


def deleted_form(postfach):
    post(postfach)
    postfach.cli("forms", "delete", FORM, "--yes")


def repeatable(postfach):
    postfach.api("POST", "events", {"type": "account.deleted", "account": 1, "email": VISITOR}, idempotency_key="k")


IMPERSONAL = dict.fromkeys(["exported", "erased"], "It is about no visitor or recipient.")
LASTING = {"expired": "It stays until someone removes it."}
OPERATORS = {
    "listed": "It steers the system, and shows only in its effects.",
    "deleted": "It belongs to no tenant, and names none but in passing.",
}
SUBMISSION = {"owner": FORM, "command": "submissions list"}
RECEIVED = {
    "owner": FORM,
    "command": "submissions list --search private",
    "shown": "PRIVATE MAIL",
    "traces": ("PRIVATE MAIL", "QUOTE", VISITOR),
    "exported": "UVVPVEU=",
    "archived": "QUOTE",
}
MAIL = {"owner": SITE, "command": "mails list"}

KINDS = {
    "open submission": Kind(post, "Event Job Message AddressRecord EventSubject", **SUBMISSION),
    "suspected spam": Kind(lambda postfach: post(postfach, {"_gotcha": "x"}), "Event DigestEntry", **SUBMISSION),
    "post from a wrong origin": Kind(
        lambda postfach: post(postfach, origin="https://a.example"), "Event", **SUBMISSION
    ),
    "withheld submission": Kind(withheld, "Event DigestEntry", **SUBMISSION),
    "released submission": Kind(released, "Record", **SUBMISSION, traces=("PRIVATE", VISITOR, "'released'")),
    "imported submission": Kind(imported, "Event AddressRecord EventSubject", **SUBMISSION),
    "removed row of an import": Kind(
        imported_and_deleted,
        "RemovedRow",
        FORM,
        traces=("removed-rows#",),
        by_ttl=True,
        exempt={"listed": OPERATORS["listed"]}
        | dict.fromkeys(IMPERSONAL, "It is a hash that only the whole row gives, and must outlive an erasure."),
    ),
    "reply with a file, and its copy": Kind(
        reply,
        "Job Message",
        FORM,
        "mails list",
        "contact_reply",
        ("PRIVATE REPLY", "QUOTE"),
        "UVVPVEU=",
        archived="QUOTE",
    ),
    "received mail with a file": Kind(received, "ReceivedMail", **RECEIVED),
    "mail that someone added to another's enquiry": Kind(received_from_another, "ReceivedMail", **RECEIVED),
    "scheduled mail": Kind(composed(scheduled_at="in 20 days"), "Event Job Message", **MAIL),
    "scheduled mail with a Bcc": Kind(composed(scheduled_at="in 20 days", bcc=GRACE), "Job Message", **MAIL),
    "canceled mail": Kind(canceled, "Job Message", **MAIL),
    "held mail": Kind(composed(script(ses.PAUSED)), "Job Message", **MAIL),
    "retrying mail": Kind(composed(lambda postfach: postfach.fail(calling("SendEmail"), UNREACHABLE)), "Job", **MAIL),
    "failed mail": Kind(composed(script(ses.REJECT)), "Job Message", **MAIL),
    "sent mail": Kind(composed(), "Job Message", **MAIL),
    "mail to several people": Kind(composed(to=[GRACE, VISITOR]), "Job Message", **MAIL, traces=(VISITOR,)),
    "raw mail": Kind(raw, "Event Job Message", **MAIL),
    "mail from a template": Kind(account_mail, "Event Job Message", **MAIL),
    "call": Kind(
        call,
        "Job",
        SITE,
        traces=("call#",),
        exempt={
            "listed": "`webhooks log` lists it by its webhook, which the tests of webhooks hold.",
            "exported": "It holds nothing about the person that its mail does not.",
        },
    ),
    "account": Kind(
        lambda postfach: postfach.send("account.updated", account="PRIVATE"),
        "Account AccountPrimary AddressRecord",
        SITE,
        exempt=LASTING | {"listed": "It is the application's own, and is looked up by its address."},
    ),
    "suppression": Kind(
        suppression,
        "Suppression",
        TENANT,
        "suppressions list",
        traces=("suppressions#",),
        exported="since",
        exempt=LASTING,
    ),
    "block": Kind(
        lambda postfach: postfach.cli("blocks", "add", FORM, "--sender", VISITOR),
        "Rules",
        FORM,
        "blocks list",
        traces=(VISITOR,),
        exported=FORM,
        exempt=LASTING,
    ),
    "remembered spam": Kind(
        marked_and_deleted,
        "KnownSpam",
        FORM,
        "/admin/blocks",
        "Senders: 1. Texts: 1.",
        ("known-spam#",),
        exported=SITE,
        archived="is_address",
        by_ttl=True,
    ),
    "count of confirmations": Kind(
        post,
        "Confirmations",
        FORM,
        traces=("'confirmations#",),
        exempt=OPERATORS
        | dict.fromkeys(IMPERSONAL, "It holds only a hash and three times, and guards against all tenants."),
    ),
    "count of addressed mail": Kind(
        reply,
        "Addressed",
        TENANT,
        traces=("counter#addressed",),
        by_ttl=True,
        exempt={
            "listed": OPERATORS["listed"],
            "restored": "It is today's count, and says how this stack is being used.",
            **dict.fromkeys(IMPERSONAL, "It holds only counts and hashes that end with the day."),
        },
    ),
    "run of a retention": Kind(
        half_applied_retention,
        "RetentionRun",
        FORM,
        traces=("counter#retention",),
        by_ttl=True,
        exempt=IMPERSONAL
        | {"listed": "The settings of its own scope show it.", "restored": "A run that starts anew loses nothing."},
    ),
    "refusal": Kind(
        lambda postfach: postfach.post({"_gotcha": "x"}, origin="https://wrong.example", **BROWSER),
        "Symptoms",
        FORM,
        "/admin",
        "wrong.example",
        ("wrong.example",),
        by_ttl=True,
        exempt=IMPERSONAL | {"restored": "It says how this stack is being used, and the next refusal brings it back."},
    ),
    "count": Kind(
        post, "", FORM, "stats", FORM, (f"#{FORM}#submissions",), exempt=IMPERSONAL | {"expired": "It is anonymous."}
    ),
    "usage of a deleted form": Kind(
        deleted_form,
        "Usage",
        TENANT,
        "usage",
        "2041-03",
        ("'usage'",),
        exempt=IMPERSONAL | dict.fromkeys(["expired", "deleted"], "It is anonymous, and the agency bills by it."),
    ),
    "idempotency record": Kind(
        repeatable,
        "IdempotencyRecord",
        SITE,
        traces=("receipt#",),
        by_ttl=True,
        exempt=OPERATORS | dict.fromkeys(IMPERSONAL, "It holds only keyed hashes, and must outlive an erasure."),
    ),
    "settings": Kind(
        lambda postfach: postfach.configure(name_field="SETTING"),
        "ScopeConfig",
        FORM,
        "/admin/forms",
        "SETTING",
        ("SETTING",),
        is_logged=True,
        exempt=IMPERSONAL | LASTING,
    ),
    "entry in the change log": Kind(
        lambda postfach: postfach.cli("privacy", "export", TENANT, VISITOR),
        "AuditEntry",
        TENANT,
        "audit",
        "privacy.export",
        ("privacy.export",),
        by_ttl=True,
        exempt=IMPERSONAL,
    ),
    "directory": Kind(
        lambda postfach: postfach.key,
        "Directory",
        TENANT,
        traces=(f"'directories'}}, 'sk': {{'S': '{TENANT}'",),
        exempt=IMPERSONAL | LASTING | {"listed": "It only names the scopes, keys and users, which are listed."},
    ),
    "template": Kind(
        fallback,
        "Overrides Version Rewording Fallback",
        FORM,
        traces=("WORDING", "fallback#", "rewording#"),
        archived="WORDING",
        exempt=IMPERSONAL | LASTING | {"listed": "It is listed for its own scope, which the tests of templates hold."},
    ),
    "webhook": Kind(
        lambda postfach: postfach.cli("webhooks", "add", FORM, "https://crm.example/"),
        "Rules",
        FORM,
        "webhooks list",
        "crm.example",
        ("crm.example",),
        is_logged=True,
        exempt=IMPERSONAL | LASTING,
    ),
    "API key": Kind(
        lambda postfach: postfach.key, "ApiKey", SITE, "api-keys list", SITE, ("api-keys",), exempt=IMPERSONAL | LASTING
    ),
    "user": Kind(
        lambda postfach: postfach.cli("users", "invite", GRACE, "--scope", SITE, "--role", "inbox"),
        "User",
        SITE,
        "users list",
        GRACE,
        (GRACE,),
        is_logged=True,
        exempt=LASTING
        | dict.fromkeys(IMPERSONAL, "A request names it as `is_user`, and `users remove` removes it.")
        | {"restored": "The person may have lost the role since, so a restore only lists it."},
    ),
    "session": Kind(
        Person.invited,
        "Session",
        TENANT,
        traces=("session#",),
        by_ttl=True,
        exempt=IMPERSONAL
        | {
            "listed": "It is a browser's own.",
            "deleted": "It ends with its user, and holds only hashes.",
            "restored": "It may have been ended since.",
        },
    ),
    "hold and its alert": Kind(
        composed(script(ses.PAUSED)),
        "Holds AlertLog",
        SITE,
        traces=("'holds'", "'alerts'"),
        exempt=IMPERSONAL | OPERATORS | {"expired": "There is one item for all holds, and one for each kind of alert."},
    ),
}

# What a tenant's export leaves out, and why.
NOT_ARCHIVED = {
    "It is a key or a secret, or leads to one.": ["call", "webhook", "API key", "session", "idempotency record"],
    "It is the application's own, which has the original.": ["account"],
    "It is the agency's record of its own work and customers.": [
        "user",
        "entry in the change log",
        "usage of a deleted form",
    ],
    "It only steers this system.": [
        "count of confirmations",
        "count of addressed mail",
        "refusal",
        "run of a retention",
        "removed row of an import",
        "directory",
        "hold and its alert",
    ],
}
for reason, names in NOT_ARCHIVED.items():
    KINDS |= {name: replace(KINDS[name], exempt=KINDS[name].exempt | {"archived": reason}) for name in names}
