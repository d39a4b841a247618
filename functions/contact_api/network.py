"""A visitor's network, as a hash that only this deployment can make."""

import ipaddress

from postfach.transport.secrets import Secrets


def hashed(secrets: Secrets, source_ip: str) -> str:
    return secrets.sign("ip", _network(source_ip))[:32]


def _network(source: str) -> bytes:
    # The gateway has been seen to add a port.
    host = source.rpartition(":")[0].strip("[]") if source.count(":") == 1 or "]:" in source else source
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        # Only an IPv6 address's first 64 bits count, as one household has a whole /64.
        return address.ipv4_mapped.packed if address.ipv4_mapped else address.packed[:8]
    return address.packed
