"""Flattens JSON into named texts: an array repeats its name, and a nested key is dotted."""

import json
from collections.abc import Iterator

from functions.contact_api.post import MAX_NESTING
from postfach.runtime import web
from postfach.runtime.web import HttpError


def pairs(text: str) -> Iterator[tuple[str, str]]:
    try:
        # Objects become tuples, which keep repeated keys, and numbers keep their spelling.
        document = json.loads(text, object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str)
    except RecursionError:
        raise _too_deep() from None
    except json.JSONDecodeError as error:
        raise web.http_error(400, "UNREADABLE", f"The body is not valid JSON: {error}.") from None
    if not isinstance(document, tuple):
        raise web.http_error(400, "UNREADABLE", 'The JSON must be an object, such as {"message": "Hello"}.')
    return _flatten(document, (), 1)


def _flatten(value: object, path: tuple[str, ...], depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, tuple | list) and depth > MAX_NESTING:
        raise _too_deep()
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


def _too_deep() -> HttpError:
    return web.http_error(413, "TOO_LARGE", f"The JSON is nested more than {MAX_NESTING} levels deep.")
