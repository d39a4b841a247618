"""Keeps placeholders out of the web and mail addresses in a translation, so that words send no value anywhere.

Mail programs turn more into a link than `prose` does, and link scanners open it. So the rule goes by a text's form.
"""

import re
from functools import lru_cache

from postfach.rendering.translations import prose

# What makes a run of characters without a blank an address to some mail program: a scheme, a host or a mailbox.
ADDRESS = re.compile(
    r"[a-z]:[/\\]{2}|\b(?:https?|mailto|tel|sms|callto):\S|\w@\w|[\w-]\.[^\W\d_]{2}|\w[。．｡][a-z]{2}|\d\.\d+\.\d+\.\d",
    re.IGNORECASE,
)
# Only these blanks end an address in every mail program.
RUN = re.compile(r"[^ \t\r\n]+")

# Any value may be a URL, which a second value or a query would extend. `site` and `tenant` are the agency's, so safe.
_JOINED = re.compile(r"\{(?!site\}|tenant\})\w+\}(?:[!-~]*\{(?!site\}|tenant\})\w+\}|[?&#]\w)")
_ABBREVIATION = re.compile(r"[^\w{]*\w+\.\{\w+\}[^\w{]*")
# Within angle brackets or quotes, mail programs let an address go on over blanks and lines (RFC 3986, appendix C).
_BRACKETED = re.compile(r"<\s*+(?P<inside>[^>]*)(?P<end>>?)")
_QUOTED = re.compile(r'"(?P<inside>(?:[a-z]+:[/\\]{2}|www\.)[^"]*)(?P<end>"?)', re.IGNORECASE)


@lru_cache(maxsize=4096)
def unsafe_part(text: str) -> str | None:
    """The first URL in a translation that holds a placeholder or could run on into the following text, or None."""
    plain = prose.read(text, "{{{}}}".format).plain
    for run in RUN.findall(plain):
        is_address = _is_address(run) and not _ABBREVIATION.fullmatch(run)
        if prose.PLACEHOLDER.search(run) and (is_address or _JOINED.search(run)):
            return str(run)
    starts = [found.start() for found in re.finditer('[<"]', plain)]
    for enclosed in filter(None, (_BRACKETED.match(plain, at) or _QUOTED.match(plain, at) for at in starts)):
        first = "".join(RUN.findall(enclosed["inside"])[:1])
        if _is_address(first) and (prose.PLACEHOLDER.search(enclosed["inside"]) or not enclosed["end"]):
            return enclosed[0]
        # The next text could bring the address, or the rest of it.
        if not enclosed["end"] and (not first or enclosed[0][1].isalpha()):
            return enclosed[0]
    return None


def _is_address(run: str) -> bool:
    return bool(ADDRESS.search(prose.PLACEHOLDER.sub("xx", run)))
