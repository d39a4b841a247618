"""Blocks: plain matches on a word, sender, domain or network that send a post to the spam."""

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum

from postfach.domain import mail_providers
from postfach.domain.address import Address, parse_domain, readable
from postfach.domain.errors import Invalid
from postfach.domain.event import Event
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value

MAX_PER_TENANT = 1000
_MAX_WORD = 100


class BlockKind(StrEnum):
    WORD = "word"
    SENDER = "sender"
    DOMAIN = "domain"
    NETWORK = "network"


class Block(Value):
    id: str
    scope: Scope
    kind: BlockKind
    # What is blocked, in the spelling in which it is compared.
    value: str
    author: str


def spelling(kind: BlockKind, typed: str) -> str:
    match kind:
        case BlockKind.SENDER:
            return Address.parse(typed).lower()
        case BlockKind.DOMAIN:
            return "@" + parse_domain(typed)
        case BlockKind.NETWORK if not re.fullmatch("[0-9a-f]{32}", typed.strip()):
            raise Invalid("block.network")
    # A word is compared as it stands, so one with a wildcard would never match.
    if "*" in (typed.strip()[:1], typed.strip()[-1:]):
        raise Invalid("block.wildcard")
    if not 0 < len(_plain(typed)) <= _MAX_WORD:
        raise Invalid("block.word", most=_MAX_WORD)
    return _plain(typed)


def catches_a_provider(value: str) -> bool:
    """Whether a block with this value, as a domain or as a word, catches everyone at a public mail provider."""
    return mail_providers.is_public(value.removeprefix("@"))


def first_match(blocks: Iterable[Block], event: Event) -> Block | None:
    """The first block that matches a submission. No block catches a submission that a person has released."""
    if not (submission := event.submission) or submission.released:
        return None
    applying = [block for block in blocks if block.scope.covers(event.scope)]
    text = "\n".join(map(_plain, submission.typed)) if applying else ""
    email = submission.email
    own = {
        BlockKind.SENDER: email and email.lower(),
        BlockKind.DOMAIN: email and f"@{email.domain}",
        BlockKind.NETWORK: submission.ip_hash,
    }

    def matches(block: Block) -> bool:
        if block.kind is not BlockKind.WORD:
            return block.value == own[block.kind]
        word = _plain(block.value)
        return word in text and bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))

    return next(filter(matches, applying), None)


def blocks_sender(blocks: Iterable[Block], form: Scope, sender: Address) -> bool:
    return any(block.scope.covers(form) and block.value in (sender.lower(), f"@{sender.domain}") for block in blocks)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", readable(text).casefold()).split())
