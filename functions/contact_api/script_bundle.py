"""`/form.js`, joined from the modules in `script/`, and what it needs to know of a form."""

import json
import re
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from postfach.domain.forms.submission import MAX_FILES
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from postfach.rendering.translations.translator import BUILT_IN_LANGUAGES
from postfach.rendering.translations.visitor_texts import VisitorTexts
from postfach.runtime import web
from postfach.runtime.web import Request, Response

# The script's modules, each after those that it imports.
_MODULES = (
    *("api", "captcha", "uploads", "controls", "labels", "placement", "validity", "feedback", "buttons", "keys"),
    *("sender", "main"),
)
# What the joined script does without: imports, exports, and the formatter's comma at the end of a list.
_SPARE_SYNTAX = re.compile(r"^import [^\n]*\n|^export |,(?=\n *[)\]}])", re.MULTILINE)
_FOR_ANY_SITE = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}

_OFFLINE_KEYS = ("page.sending", "error.network")
KEYS = (
    *_OFFLINE_KEYS,
    *(f"error.{code}" for code in ("invalid", "unticked", "required_field_empty", "type_email")),
    "page.uploading",
    *(f"error.{code}" for code in ("min", "max", "minlength", "maxlength", "unchosen", "choose", "file_changed")),
    *(f"error.{code}" for code in ("required_field_missing", "type_numeric", "blocked", "unavailable")),
    *(f"error.{code}" for code in ("no_file_uploads", "too_many_files", "files_too_big", "upload_expired")),
)


def serve(request: Request, own_url: str) -> Response:
    """Serves form.js with Postfach's URL written into it, so that a copy on a website's own host works too."""
    urls = sorted({own_url, f"{urlsplit(own_url).scheme}://{request.headers.get('host') or urlsplit(own_url).netloc}"})
    built_in = {tag: VisitorTexts(RenderContext(SYSTEM_CONFIG), [tag], ()) for tag in BUILT_IN_LANGUAGES}
    served = {"urls": urls, "texts": {tag: _texts(texts, _OFFLINE_KEYS) for tag, texts in built_in.items()}}
    script = f'(() => {{\n"use strict"\nconst served = {json.dumps(served)}\n{_code()}}})();\n'
    return Response(
        200, "text/javascript; charset=utf-8", script, _FOR_ANY_SITE | {"Cache-Control": "public, max-age=86400"}
    )


def settings(texts: VisitorTexts, allowed: bool) -> Response:
    """A form's settings for form.js. Any origin may read them, so it can tell a refused origin from a network error."""
    own = texts.config.settings
    limits = {"megabytes": own.upload_megabytes if own.uploads else 0, "max_files": MAX_FILES}
    answer = {"allowed": allowed, "captcha": own.captcha, **limits, "texts": _texts(texts, KEYS)}
    return web.json_response(200, answer, _FOR_ANY_SITE)


def _texts(texts: VisitorTexts, keys: tuple[str, ...]) -> dict[str, str]:
    """The texts for form.js, by key. `{field}` and `{bound}` stay in them, for the script to replace."""
    megabytes = str(texts.config.settings.upload_megabytes)
    return {key: texts.text(key, field="{field}", bound="{bound}", megabytes=megabytes) for key in keys}


@cache
def _code() -> str:
    # Imported here, so that a post does not pay for it.
    from rjsmin import jsmin

    folder = Path(__file__).parent / "script"
    joined = "".join((folder / f"{name}.js").read_text(encoding="ascii") for name in _MODULES)
    # `let` is shorter, and does the same in code that the linter has passed.
    return str(jsmin(re.sub(r"\bconst ", "let ", _SPARE_SYNTAX.sub("", joined))))
