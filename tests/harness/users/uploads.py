"""Uploads files as form.js does."""

import base64
import hashlib
import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tests.harness.data.messages import MULTIPART, multipart


def described(files):
    """Files are (field, file name, content)."""
    return json.dumps(
        [
            {"field": field, "name": name, "size": len(content), "sha256": checksum(content)}
            for field, name, content in files
        ]
    )


def checksum(content):
    return base64.b64encode(hashlib.sha256(content).digest()).decode()


def ask(postfach, files, form="contact", **fields):
    return postfach.post({"a": "b", "_postfach_files": described(files)} | fields, f"{form}/uploads")


def put(upload, content):
    """Gives the bucket's status."""
    assert upload["url"].startswith("http://127.0.0.1:")
    body = multipart(upload["fields"].items(), [("file", "file", content)])
    try:
        with urlopen(Request(upload["url"], body, {"Content-Type": MULTIPART})) as answer:
            return answer.status
    except HTTPError as error:
        return error.code


def uploaded(postfach, *files, **fields):
    """Gives the post that claims them."""
    granted = ask(postfach, files, **fields).json
    assert [put(upload, file[2]) for upload, file in zip(granted["uploads"], files, strict=True)] == [204] * len(files)
    return {"a": "b", "_postfach_files": described(files), "_postfach_grant": granted["grant"]} | fields
