"""When a site's application mail endangers the account. AWS reviews one at 5 % bounces or 0.1 % complaints."""

from collections.abc import Mapping

REPORTED, BOUNCED, COMPLAINED = "reported", "bounced", "complained"
_LEAST_SAMPLE = 50
# The rate, and the least number, so that a few typos pause nobody.
_LIMITS = {BOUNCED: (0.05, 10), COMPLAINED: (0.001, 3)}


def is_dangerous(counts: Mapping[str, int]) -> bool:
    sample = counts[REPORTED]
    return sample >= _LEAST_SAMPLE and any(
        counts[kind] >= max(rate * sample, least) for kind, (rate, least) in _LIMITS.items()
    )
