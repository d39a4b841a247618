"""Language tags, in any usual spelling."""

import re
from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from postfach.domain.errors import Invalid

ENGLISH = "en"

_TAG = re.compile(
    r"(?P<language>[a-z]{2,3})(?:[-_](?P<script>[a-z]{4}))?(?:[-_](?P<region>[a-z]{2}|[0-9]{3}))?(?:[-_.@].*)?",
    re.IGNORECASE | re.ASCII,
)
_WEIGHTED = re.compile(r"([^;]*)(?:;\s*q\s*=\s*([01](?:\.[0-9]*)?)\s*)?", re.IGNORECASE)
_MAX_PREFERENCES = 5


def parse(text: str) -> str:
    """Normalises a language tag: `de_ch`, `DE-CH` and `de_CH.UTF-8` all give `de-CH`."""
    match = _TAG.fullmatch(text.strip())
    if not match:
        raise Invalid("typed.language", typed=text[:40])
    parts = match.groupdict("")
    return "-".join(filter(None, [parts["language"].lower(), parts["script"].title(), parts["region"].upper()]))


def preferences(header: str) -> tuple[str, ...]:
    """The languages of an `Accept-Language` value, best first. What is no language is passed over."""
    matches = filter(None, map(_WEIGHTED.fullmatch, header[:200].split(",")))
    weighted = [(float(match[2] or 1), match[1]) for match in matches if _TAG.fullmatch(match[1].strip())]
    ranked = [parse(tag) for weight, tag in sorted(weighted, key=lambda pair: -pair[0]) if weight]
    return tuple(dict.fromkeys(ranked))[:_MAX_PREFERENCES]


def with_parents(languages: Iterable[str]) -> list[str]:
    """The languages, each followed by its more general tags: `de-CH` is followed by `de`."""
    split = [tag.split("-") for tag in languages]
    return list(dict.fromkeys("-".join(parts[:n]) for parts in split for n in range(len(parts), 0, -1)))


def timezone(tag: str) -> str:
    """The time zone of the country where most speak a language, or UTC if that country has several."""
    from babel.core import get_global

    likely = get_global("likely_subtags").get(tag.partition("-")[0], "")
    zones = get_global("territory_zones").get(tag.partition("-")[2] or likely.rpartition("_")[2], [])
    offsets = {datetime(2030, 1, 1, tzinfo=ZoneInfo(zone)).utcoffset() for zone in zones}
    return min(zones) if len(offsets) == 1 else "UTC"
