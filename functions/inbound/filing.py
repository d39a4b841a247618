"""Files a stored mail with its enquiry. The stored copy goes last, so any step can be repeated."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from functions.inbound import content
from functions.inbound.headers import Headers
from postfach.domain.address import Address
from postfach.domain.alerts import AlertKind
from postfach.domain.event import Event
from postfach.domain.forms.blocks import blocks_sender
from postfach.domain.forms.known_spam import with_partners
from postfach.domain.forms.submission import Submission
from postfach.domain.mail import mail_jobs, received
from postfach.domain.mail.mail import Mail
from postfach.domain.mail.mail_types import NOTICE
from postfach.domain.mail.received import Body, Head, Kind, Parties, ReceivedMail
from postfach.domain.tenancy.scope import SYSTEM
from postfach.domain.tenancy.settings import Settings
from postfach.foundation import clock
from postfach.services import intake
from postfach.services.alerts import form_alerts
from postfach.services.reply_addresses import ReplyAddresses
from postfach.store import Write, events, handling, retry_on_conflict
from postfach.store.dynamo import counters
from postfach.store.dynamo.counters import Counted
from postfach.store.forms import known_spam
from postfach.store.mail import mails
from postfach.store.mail import received as received_store
from postfach.transport.bucket import Bucket

_DAY = timedelta(days=1)
# A mail is filed with each enquiry that it names, up to this many.
_MAX_ENQUIRIES = 5
_MAX_STRAYS_A_DAY = 1000


class Filer:
    def __init__(self, bucket: Bucket, addresses: ReplyAddresses, shared_sender: Address) -> None:
        self._bucket, self._addresses, self._shared_sender = bucket, addresses, shared_sender

    def take(self, name: str, envelope: Sequence[str] = ()) -> None:
        if (mail := self._bucket.incoming(name)) is None:
            return
        headers = Headers(mail)
        named = [] if headers.is_automatic else map(self._addresses.read, envelope or headers.destinations)
        enquiries = list(dict.fromkeys(filter(None, named)))[:_MAX_ENQUIRIES]
        kept = [self._file(event_id, headers.head(), mail, set()) for event_id in enquiries]
        if not any(kept) and counters.bump((Counted.STRAYS,), _DAY, clock.now()) > _MAX_STRAYS_A_DAY:
            form_alerts.raise_once_a_day(AlertKind.STRAY_MAIL, SYSTEM, clock.now())
        self._bucket.delete_incoming(name)

    @retry_on_conflict
    def _file(self, event_id: str, head: Head, mail: bytes, paid: set[str]) -> bool:
        """Adds a received mail to one enquiry, and returns whether the mail was stored.

        `paid` holds the ids of the mails already charged to the allowance, so that a retry does not charge them again.
        """
        event, now = events.get(event_id), clock.now()
        around = handling.load(event) if event and event.is_readable(now) else None
        if not (event and (submission := event.submission) and around and around.config):
            # An earlier try may have stored its files while the enquiry was being erased.
            self._bucket.delete(event_id)
            return False
        if head.id in {one.id for one in submission.received}:
            return True
        settings, fits = around.config.settings, received.has_room(submission, len(mail))
        if is_kept := fits and (head.id in paid or _is_within_allowance(event, settings, len(mail), now)):
            paid.add(head.id)
        elif received.is_quiet(submission.left_out_at, now):
            return False

        parties = Parties.of(submission, mails.of_event(event.id), settings)
        kind, writes = parties.kind_of(head), list[Write]()
        changed = received.after_mail(submission, kind, head.sender, now)
        if is_kept:
            record = self._with_files_stored(event, kind, head, mail, now)
            changed = received.keeping(changed, record)
            writes.append(received_store.put(event, record))
        else:
            changed = replace(changed, left_out_at=now)
        # A spammer holds the token too, and could write in the office's name.
        if kind is Kind.ANSWER and (head.is_verified or not submission.spam_reason):
            writes += [known_spam.delete(event.scope, hashed) for hashed in with_partners(around.known_spam)]

        unread = [settings.sender or self._shared_sender, *filter(self._addresses.read, head.recipients)]
        is_unheard = kind is Kind.MESSAGE and not parties.has_reached_office(head, unread)
        is_unwanted = submission.spam_reason or blocks_sender(around.blocks, event.scope, head.sender)
        if is_unheard and not (is_unwanted or received.is_quiet(submission.noticed_at, now)):
            changed = replace(changed, noticed_at=now)
            writes += _notices(event, submission, settings, now)
        # A sender outside the office may ask for their data, so their address is related to the event.
        person = head.sender if is_kept and kind is Kind.MESSAGE else None
        intake.store_related(replace(event, payload=changed), person, *writes)
        return is_kept

    def _with_files_stored(self, event: Event, kind: Kind, head: Head, mail: bytes, now: datetime) -> ReceivedMail:
        body, files = content.read(mail, head.id)
        if head.has_virus:
            return ReceivedMail(event.id, event.scope, now, kind, head, Body(body.text, body.quoted), source=None)
        source = content.file(head.id, 0, "mail.eml", mail)
        for file, data in {source: mail, **files}.items():
            self._bucket.put(event.id, file.number, data)
        return ReceivedMail(event.id, event.scope, now, kind, head, body, source)


def _is_within_allowance(event: Event, settings: Settings, size: int, now: datetime) -> bool:
    """Charges a received mail to `posts_per_day`, and returns whether the limit had not been reached before.

    A mail costs one unit, and one more for each MB. So the last mail that is accepted may exceed the limit.
    """
    units = 1 + size // 2**20
    used = counters.add((Counted.RECEIVED, event.scope), counters.end_of(_DAY, now), {"tally": units})["tally"]
    return used - units < settings.posts_per_day


def _notices(event: Event, submission: Submission, settings: Settings, now: datetime) -> list[Write]:
    languages, data = (settings.notify_locale or settings.locale,), {"at": now.isoformat()}
    notices = (Mail(NOTICE.name, to, languages, data, listed_at=now) for to in settings.recipients(submission.fields))
    urgent = replace(event, bulk=False)
    return [mails.put(mail_jobs.request(urgent, one, settings, now, nonce=event.revision)) for one in notices]
