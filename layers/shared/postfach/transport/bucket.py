"""Uploads, under their event's id. A visitor's file name is never part of a key."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, cast

from postfach.transport.aws import Clients

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client


class Bucket:
    def __init__(self, clients: Clients, name: str) -> None:
        self._clients, self._name = clients, name

    @cached_property
    def _client(self) -> "S3Client":
        return cast("S3Client", self._clients.create_lean("s3"))

    def put(self, event: str, number: int, content: bytes) -> None:
        self._client.put_object(Bucket=self._name, Key=f"{event}/{number}", Body=content)

    def get(self, event: str, number: int) -> bytes | None:
        try:
            return self._client.get_object(Bucket=self._name, Key=f"{event}/{number}")["Body"].read()
        except self._client.exceptions.NoSuchKey:
            return None

    def files(self, event: str = "") -> Iterator[tuple[str, int]]:
        """The event and number of each file; of all events, unless one is named."""
        for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=self._name, Prefix=event):
            for found in page.get("Contents", []):
                owner, _, number = found["Key"].partition("/")
                yield owner, int(number)

    def delete(self, event: str) -> None:
        for _, number in self.files(event):
            self._client.delete_object(Bucket=self._name, Key=f"{event}/{number}")
