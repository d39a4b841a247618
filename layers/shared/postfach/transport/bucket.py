"""Uploads, under their event's id. A visitor's file name is never part of a key."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, cast
from urllib.parse import quote

from botocore.config import Config

from postfach.domain.submission import File
from postfach.transport.aws import PROMPT, Clients

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

# By default the SDK signs links in an outdated way, and for a host that redirects while a bucket is new.
_SIGNING = PROMPT.merge(Config(signature_version="s3v4", s3={"addressing_style": "virtual"}))
_DOWNLOAD_SECONDS = 60


class Bucket:
    def __init__(self, clients: Clients, name: str) -> None:
        self._clients, self._name = clients, name

    @cached_property
    def _client(self) -> "S3Client":
        return cast("S3Client", self._clients.create_lean("s3", _SIGNING))

    def put(self, event: str, number: int, content: bytes) -> None:
        self._client.put_object(Bucket=self._name, Key=f"{event}/{number}", Body=content)

    def get(self, event: str, number: int) -> bytes | None:
        try:
            return self._client.get_object(Bucket=self._name, Key=f"{event}/{number}")["Body"].read()
        except self._client.exceptions.NoSuchKey:
            return None

    def download_url(self, event: str, file: File) -> str:
        """A browser saves it and never shows it."""
        parameters = {
            "Bucket": self._name,
            "Key": f"{event}/{file.number}",
            "ResponseContentType": "application/octet-stream",
            "ResponseContentDisposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}",
            "ResponseCacheControl": "no-store",
        }
        return self._client.generate_presigned_url("get_object", parameters, _DOWNLOAD_SECONDS)

    def files(self, event: str = "") -> Iterator[tuple[str, int]]:
        """The event and number of each file; of all events, unless one is named."""
        for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=self._name, Prefix=event):
            for found in page.get("Contents", []):
                owner, _, number = found["Key"].partition("/")
                yield owner, int(number)

    def delete(self, event: str) -> None:
        for _, number in self.files(event):
            self._client.delete_object(Bucket=self._name, Key=f"{event}/{number}")
