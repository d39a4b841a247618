"""Reads a raw mail's lists of addresses. What is no address is left out, so that one typo costs nobody the mail."""

import re
from collections.abc import Iterable
from email import policy
from email.headerregistry import AddressHeader
from email.utils import quote
from typing import cast

from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.mail.composition import Mailbox

# One entry of a list. People who know Outlook separate entries with semicolons.
_ENTRY = re.compile(r'(?:"(?:[^"\\]|\\.)*"|\([^()]*\)|<[^<>]*>|[^,;])+')
_NAMED = re.compile(r"(?s)(.+?)\s*(<[^<>]*>)")


class AddressLists:
    def __init__(self) -> None:
        # By the name of a list, why an entry of it was left out.
        self.left_out: dict[str, str] = {}

    def read(self, name: str, values: Iterable[str]) -> tuple[Mailbox, ...]:
        found = list[Mailbox]()
        for entry in (entry for value in values for entry in _entries(value)):
            try:
                found += _mailboxes(entry)
            except Invalid as error:
                self.left_out[name] = f"Invalid `{name.lower()}` field. {error}"
        return tuple(found)


def _entries(value: str) -> list[str]:
    """A list's entries. A word before a name belongs to that name, as in `Acme, Inc. <post@example.com>`."""
    found = list[str]()
    for entry in map(str.strip, _ENTRY.findall(value)):
        if found and "@" not in found[-1] and not found[-1].endswith(":") and _NAMED.fullmatch(entry):
            found[-1] += f", {entry}"
        else:
            found.append(entry)
    return found


def _with_quotes(entry: str) -> str:
    """An entry with its name in the quotes that applications forget, as in `Shop [Support] <post@example.com>`."""
    named = _NAMED.fullmatch(entry)
    return f'"{quote(named[1])}" {named[2]}' if named and named[1].count('"') < 2 else entry


def _mailboxes(entry: str) -> list[Mailbox]:
    """Parses one entry of an address list into its mailboxes. An empty group gives none."""
    quoted = _with_quotes(entry)
    try:
        # Python would keep the blank between two encoded words of a name, which RFC 2047 drops.
        parsed = policy.default.header_factory("To", re.sub(r"\?=\s+=\?", "?==?", quoted))
    except Exception:
        # The parser raises errors of many kinds for malformed values, and other ones in each Python version.
        raise _unreadable(entry) from None
    # The parser skips what it does not understand, which may be the address that was meant.
    if any("invalid address" in str(defect) for defect in parsed.defects):
        raise _unreadable(entry)
    return [
        Mailbox(Address.parse(one.addr_spec), one.display_name.encode(errors="replace").decode())
        for one in cast(AddressHeader, parsed).addresses
    ]


def _unreadable(entry: str) -> Invalid:
    return Invalid("typed.address", typed=entry[:80], cause="Write it as Name <address>.")
