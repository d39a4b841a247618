"""Finds the cells that hold a visitor's IP address, which an import leaves out."""

import ipaddress
import re

# The headings under which four numbers with dots are an address. Under another, they may be a version.
_HEADING = re.compile(
    r"(?<![a-z])(client|user|remote|visitor|sender)?ip(v[46]|s|add?r[a-z]*)?(?![a-z])|remote.?(addr|host)|forwarded"
    r"|^(from|von|host|source|origin|herkunft|absender|address|adresse|column \d+)$"
)
_FOUR_NUMBERS = re.compile(r"[\d., ]+")


def is_in(name: str, value: str) -> bool:
    if not may_be_in(value):
        return False
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return bool(_HEADING.search(words) or not _FOUR_NUMBERS.fullmatch(value))


def may_be_in(value: str) -> bool:
    """Whether a value has the form of an IP address, perhaps with a port, or of a proxy's list of them."""
    if len(value) > 200 or re.search(r"[^\da-fA-F.:,\[\] ]", value):
        return False
    hosts = (re.sub(r"^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$", r"\1\2", one.strip()) for one in value.split(","))
    try:
        return all(map(ipaddress.ip_address, hosts))
    except ValueError:
        return False
