"""Flattens JSON into named texts: an array repeats its name, and a nested key is dotted."""

import json
from collections.abc import Iterator

from postfach.runtime import web


def pairs(text: str) -> Iterator[tuple[str, str]]:
    try:
        # Objects become tuples, which keep repeated keys, and numbers keep their spelling.
        document = json.loads(text, object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str)
    except RecursionError:
        raise web.too_deep() from None
    except json.JSONDecodeError as error:
        raise web.http_error(400, "UNREADABLE", f"The body is not valid JSON: {error}.") from None
    if not isinstance(document, tuple):
        raise web.http_error(400, "UNREADABLE", 'The JSON must be an object, such as {"message": "Hello"}.')
    return _flatten(document, (), 1)


def _flatten(value: object, path: tuple[str, ...], depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, tuple | list) and depth > web.MAX_NESTING:
        raise web.too_deep()
    match value:
        case tuple():
            for key, inner in value:
                yield from _flatten(inner, (*path, key), depth + 1)
        case list():
            for inner in value:
                yield from _flatten(inner, path, depth + 1)
        case bool():
            yield ".".join(path), str(value).lower()
        case _:
            yield ".".join(path), str(value or "")
