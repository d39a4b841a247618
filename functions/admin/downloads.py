"""Responses that make a browser save a file, and never display it."""

from urllib.parse import quote

from postfach.runtime.web import Response


def download(name: str, content: bytes) -> Response:
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    return Response(200, "application/octet-stream", content, headers)
