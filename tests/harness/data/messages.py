"""Mails as their recipient sees them, and request bodies as browsers send them."""

import email
import email.policy
import re
from functools import cached_property


class Received:
    def __init__(self, to, raw, tags=None, at=None):
        self.to, self.raw, self.tags, self.at = to, raw, tags or {}, at

    @cached_property
    def message(self):
        return email.message_from_bytes(self.raw, policy=email.policy.default)

    @property
    def subject(self):
        return str(self.message["Subject"])

    @property
    def text(self):
        return self._part("plain")

    @property
    def html(self):
        return self._part("html")

    @property
    def body(self):
        """The text, or the HTML of a mail that has none."""
        return self._part("plain", "html")

    @property
    def language(self):
        return re.search(r'<html[^>]* lang="([^"]*)"', self.html)[1]

    @property
    def files(self):
        return [(part.get_filename(), part.get_payload(decode=True)) for part in self.message.iter_attachments()]

    def mailbox(self, header):
        # Python keeps the blank between two encoded words of a name. RFC 2047 and mail programs drop it.
        raw = re.sub(r"\?=\s+=\?", "?==?", dict(self.message.raw_items())[header])
        (address,) = email.policy.default.header_fetch_parse(header, raw).addresses
        return address.display_name, address.addr_spec

    def _part(self, *kinds):
        return self.message.get_body(kinds).get_content().replace("\r\n", "\n")


MULTIPART = "multipart/form-data; boundary=----between"


def multipart(fields=(), files=()):
    """Files are (field, file name, content)."""
    parts = [(f'name="{name}"', value if isinstance(value, bytes) else value.encode()) for name, value in fields]
    parts += [(f'name="{field}"; filename="{name}"', content) for field, name, content in files]
    head = "------between\r\nContent-Disposition: form-data; {}\r\n\r\n"
    return (
        b"".join(head.format(names).encode() + content + b"\r\n" for names, content in parts) + b"------between--\r\n"
    )
