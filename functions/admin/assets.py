"""The style sheet and the script."""

import hashlib
from pathlib import Path

from postfach.runtime.web import Response

_KINDS = {".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8"}
_FILES = {file.name: file.read_text(encoding="utf-8") for file in (Path(__file__).parent / "static").iterdir()}


def url(name: str) -> str:
    """An asset's URL. It changes with the file's content, so a browser may cache the asset for good."""
    return f"/admin/static/{name}?{hashlib.sha256(_FILES[name].encode()).hexdigest()[:10]}"


def serve(name: str) -> Response | None:
    if name not in _FILES:
        return None
    return Response(200, _KINDS[Path(name).suffix], _FILES[name], {"Cache-Control": "max-age=31536000, immutable"})
