"""Web origins and links."""

from collections.abc import Collection
from urllib.parse import urlsplit

from postfach.domain.errors import Invalid

_DEFAULT_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str:
    """A URL's origin, as a browser spells it in `Origin`. Raises `Invalid` for anything but a web link."""
    import idna

    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host = host if host.isascii() else idna.encode(host, uts46=True).decode()
    except ValueError:
        raise Invalid("typed.web_address", typed=url[:200]) from None
    # Browsers read a backslash as a slash, and would go to another host than the one seen here.
    deceptive = "@" in parts.netloc or "\\" in parts.netloc or " " in parts.netloc or not url.isprintable()
    if parts.scheme not in _DEFAULT_PORTS or not host or deceptive:
        raise Invalid("typed.web_address", typed=url[:200])
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}")


def origins_of_website(website: str) -> list[str]:
    """A website's origin as it was typed, and then with or without `www`, as visitors reach most sites under both."""
    typed = website.strip()
    if "*" in typed:
        raise Invalid("value.origins")
    origin = origin_of(typed if "://" in typed else f"https://{typed}")
    scheme, _, host = origin.partition("://")
    twin = host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
    is_domain = "." in host.removeprefix("www.") and host.partition(":")[0][-1].isalpha()
    return [origin, f"{scheme}://{twin}"] if is_domain else [origin]


def is_within(url: str, origins: Collection[str]) -> bool:
    try:
        return origin_of(url) in origins
    except Invalid:
        return False


def web_link(url: str) -> str:
    origin_of(url)
    return url
