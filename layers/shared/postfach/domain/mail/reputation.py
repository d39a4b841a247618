"""Decides whether a stream of a site's mail endangers the SES account.

AWS reviews an account at 5 % bounces or 0.1 % complaints.
"""

from collections.abc import Mapping

from postfach.domain.jobs.holds import Pause, Stream
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.mail_types import CONFIRMATION

REPORTED, BOUNCED, COMPLAINED = "reported", "bounced", "complained"
_LEAST_SAMPLE = 50
# The dangerous rate of each kind, and the least number of mails, so that a few typos pause no site.
_LIMITS = {BOUNCED: (0.05, 10), COMPLAINED: (0.001, 3)}


def pause_for(job: MailJob) -> Pause | None:
    """The pause that a mail's bounce or complaint counts towards."""
    if job.addressed_by:
        return Pause(job.scope.site, Stream.REPLIES)
    if job.payload.type is CONFIRMATION:
        return Pause(job.scope.site, Stream.CONFIRMATIONS)
    return Pause(job.scope.site, Stream.APPLICATION) if job.payload.can_be_paused else None


def is_dangerous(counts: Mapping[str, int]) -> bool:
    sample = counts[REPORTED]
    return sample >= _LEAST_SAMPLE and any(
        counts[kind] >= max(rate * sample, least) for kind, (rate, least) in _LIMITS.items()
    )
