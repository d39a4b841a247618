"""The style sheet and the script."""

import hashlib
from pathlib import Path

from aws_lambda_powertools.event_handler.exceptions import NotFoundError
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from postfach.runtime import web
from postfach.runtime.web import Response

router = APIGatewayHttpRouter()

_KINDS = {".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8"}
_FILES = {file.name: file.read_text(encoding="utf-8") for file in (Path(__file__).parent / "static").iterdir()}


def url(name: str) -> str:
    """Changes with the file, so that it may be cached for good."""
    return f"/admin/static/{name}?{hashlib.sha256(_FILES[name].encode()).hexdigest()[:10]}"


@router.get("/admin/static/<name>")
def serve(name: str) -> Response:
    if name not in _FILES:
        raise NotFoundError
    return web.response(200, _KINDS[Path(name).suffix], _FILES[name], {"Cache-Control": "max-age=31536000, immutable"})
