"""The S3 bucket of files.

A file lies under its event's id, or under its upload grant's id until its post comes. A received mail lies under
SES's id for it until it is filed. A visitor's file name is never part of a key.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import quote

from botocore.config import Config

from postfach.domain.forms.submission import File
from postfach.foundation.topology import INCOMING_PREFIX, UNCLAIMED_PREFIX
from postfach.transport.aws import PROMPT, Clients, Refused

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client
    from types_boto3_s3.type_defs import ObjectTypeDef

_REGIONAL_HOST: Any = {"addressing_style": "virtual", "us_east_1_regional_endpoint": "regional"}
# By default the SDK signs links in an outdated way, and for a host that redirects while a bucket is new and that
# the stack's output `UploadUrl` does not name.
_SIGNING = PROMPT.merge(Config(signature_version="s3v4", s3=_REGIONAL_HOST))
_DOWNLOAD_SECONDS, _KEYS_PER_DELETION = 60, 1000
# An upload must begin within this time. It can be repeated until then, so the time is short.
_UPLOAD_SECONDS = 15 * 60


class Bucket:
    def __init__(self, clients: Clients, name: str) -> None:
        self._clients, self._name = clients, name

    @cached_property
    def _client(self) -> "S3Client":
        return cast("S3Client", self._clients.create_lean("s3", _SIGNING))

    def put(self, event: str, number: int, content: bytes) -> None:
        self._client.put_object(Bucket=self._name, Key=f"{event}/{number}", Body=content)

    def get(self, event: str, number: int) -> bytes | None:
        return self._content(f"{event}/{number}")

    def incoming(self, name: str) -> bytes | None:
        return self._content(INCOMING_PREFIX + name)

    def all_incoming(self, before: datetime) -> Iterator[str]:
        """The names of the received mails that were stored before the given time and still wait in the bucket."""
        for found in self._objects(INCOMING_PREFIX):
            if found["LastModified"] < before:
                yield found["Key"].removeprefix(INCOMING_PREFIX)

    def delete_incoming(self, name: str) -> None:
        self._client.delete_object(Bucket=self._name, Key=INCOMING_PREFIX + name)

    def download_url(self, event: str, file: File) -> str:
        """A short-lived link to a file, which makes a browser save the file and never show it."""
        parameters = {
            "Bucket": self._name,
            "Key": f"{event}/{file.number}",
            "ResponseContentType": "application/octet-stream",
            "ResponseContentDisposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}",
            "ResponseCacheControl": "no-store",
        }
        return self._client.generate_presigned_url("get_object", parameters, _DOWNLOAD_SECONDS)

    def files(self, event: str = "") -> Iterator[tuple[str, int]]:
        """Lists stored files as pairs of event id and file number: one event's files, or by default all."""
        for key in self._keys(event):
            if not key.startswith((UNCLAIMED_PREFIX, INCOMING_PREFIX)):
                owner, _, number = key.partition("/")
                yield owner, int(number)

    def size(self, event: str) -> int:
        """The total bytes of an event's files. One request is enough, as an event has fewer files than a page lists."""
        return sum(
            one["Size"] for one in self._client.list_objects_v2(Bucket=self._name, Prefix=event).get("Contents", [])
        )

    def delete(self, event: str) -> None:
        self._delete_keys(self._keys(event))

    def delete_files(self, files: Iterable[tuple[str, int]]) -> None:
        """Deletes files, each given by its event's id and its number. One that is missing is no error."""
        self._delete_keys(f"{event}/{number}" for event, number in files)

    def delete_file(self, event: str, number: int) -> None:
        self._client.delete_object(Bucket=self._name, Key=f"{event}/{number}")

    def upload_form(self, grant: str, number: int, size: int, sha256: str) -> dict[str, Any]:
        """The `url` and `fields` of a presigned POST, which accepts only a file of this size and checksum."""
        fields = {"x-amz-checksum-algorithm": "SHA256", "x-amz-checksum-sha256": sha256}
        conditions = [["content-length-range", size, size], *({name: value} for name, value in fields.items())]
        key = f"{UNCLAIMED_PREFIX}{grant}/{number}"
        return self._client.generate_presigned_post(self._name, key, fields, conditions, _UPLOAD_SECONDS)

    def claim(self, grant: str, number: int, event: str) -> bool:
        """Moves an uploaded file from its grant to its event. Returns False if the file was not there."""
        key = f"{UNCLAIMED_PREFIX}{grant}/{number}"
        try:
            self._client.copy_object(Bucket=self._name, Key=f"{event}/{number}", CopySource=f"{self._name}/{key}")
        except Refused as error:
            if error.response["Error"].get("Code") == "NoSuchKey":
                return False
            raise
        self._client.delete_object(Bucket=self._name, Key=key)
        return True

    def delete_uploads(self, grant: str) -> None:
        self.delete(f"{UNCLAIMED_PREFIX}{grant}/")

    def delete_unclaimed(self, before: str) -> None:
        """Deletes the unclaimed uploads of the grants whose id is lower than `before`, which are the older ones."""
        for key in self._keys(UNCLAIMED_PREFIX):
            if key < UNCLAIMED_PREFIX + before:
                self._client.delete_object(Bucket=self._name, Key=key)

    def _delete_keys(self, keys: Iterable[str]) -> None:
        remaining = iter(keys)
        while some := list(islice(remaining, _KEYS_PER_DELETION)):
            answer = self._client.delete_objects(Bucket=self._name, Delete={"Objects": [{"Key": key} for key in some]})
            # S3 answers 200 also if it has not deleted some.
            for error in answer.get("Errors", []):
                raise Refused({"Error": {"Code": error["Code"], "Message": error["Message"]}}, "DeleteObjects")

    def _content(self, key: str) -> bytes | None:
        try:
            return self._client.get_object(Bucket=self._name, Key=key)["Body"].read()
        except self._client.exceptions.NoSuchKey:
            return None

    def _keys(self, prefix: str) -> Iterator[str]:
        return (found["Key"] for found in self._objects(prefix))

    def _objects(self, prefix: str) -> Iterator["ObjectTypeDef"]:
        for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=self._name, Prefix=prefix):
            yield from page.get("Contents", [])
