"""Decides whether a site's application mail endangers the SES account.

AWS reviews an account at 5 % bounces or 0.1 % complaints.
"""

from collections.abc import Mapping

REPORTED, BOUNCED, COMPLAINED = "reported", "bounced", "complained"
_LEAST_SAMPLE = 50
# The dangerous rate of each kind, and the least number of mails, so that a few typos pause no site.
_LIMITS = {BOUNCED: (0.05, 10), COMPLAINED: (0.001, 3)}


def is_dangerous(counts: Mapping[str, int]) -> bool:
    sample = counts[REPORTED]
    return sample >= _LEAST_SAMPLE and any(
        counts[kind] >= max(rate * sample, least) for kind, (rate, least) in _LIMITS.items()
    )
