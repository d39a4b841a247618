"""The selftest's steps that a website's visitor takes, as the form's script does."""

import base64
import hashlib
import json
import secrets

from postfach.domain.errors import PostfachError
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value
from postfach.services.file_links import FileLinks
from postfach.store import events
from postfach.transport.bucket import Bucket
from postfach.transport.own_api import OwnApi, Upload

_FILE_BYTES = 500_000
# The website that the uploads claim to come from. Nothing connects to it.
_ORIGIN = "https://selftest.invalid"


class Accepted(Value):
    id: str


class _Granted(Value):
    grant: str
    uploads: tuple[Upload]


class Visitor:
    def __init__(self, api: OwnApi, form: Scope, links: FileLinks, bucket: Bucket) -> None:
        self._api, self._path, self._links, self._bucket = api, f"/f/{form.form}", links, bucket
        self._content = secrets.token_bytes(_FILE_BYTES)
        checksum = base64.b64encode(hashlib.sha256(self._content).digest()).decode()
        described = [{"field": "file", "name": "selftest.txt", "size": _FILE_BYTES, "sha256": checksum}]
        self._fields_with_file = {"message": "A selftest with a file", "_postfach_files": json.dumps(described)}
        self._grants: list[_Granted] = []
        # The ids of the two submissions, once they are posted.
        self.submission = self._submission_with_file = ""

    def post(self) -> str:
        self.submission = self._api.post(self._path, data={"message": "A selftest"}).parsed(Accepted).id
        return "The form took a post."

    def post_from(self, address: str) -> str:
        """Posts with an address, and gives the submission's id."""
        return self._api.post(self._path, data={"email": address}).parsed(Accepted).id

    def upload(self) -> str:
        granted = self._ask_for_grant()
        answer = self._api.upload(granted.uploads[0], self._content, _ORIGIN)
        if answer.status >= 300:
            raise PostfachError(
                f"The bucket answered {answer.summary}. A policy of the account may deny contact_api's role the upload."
            )
        if not (self._api.is_emulated or "Access-Control-Allow-Origin" in answer.headers):
            raise PostfachError("The bucket's CORS rule is missing or changed, so a browser could not upload.")
        fields = self._fields_with_file | {"_postfach_grant": granted.grant}
        self._submission_with_file = self._api.post(self._path, data=fields).parsed(Accepted).id
        return "The bucket took a file, and the form its post."

    def upload_other_content(self) -> str:
        answer = self._api.upload(self._ask_for_grant().uploads[0], bytes(_FILE_BYTES), _ORIGIN)
        if answer.status < 300:
            raise PostfachError(
                "The bucket took a file with a wrong checksum, so an upload can be swapped for another."
            )
        if answer.status != 400:
            raise PostfachError(f"The bucket answered {answer.summary}, which says nothing about the checksum.")
        return f"The bucket refused a file with a wrong checksum ({answer.summary})."

    def follow_link(self) -> str:
        event = events.get(self._submission_with_file)
        if not (event and event.submission and event.submission.files):
            raise PostfachError("The post or its file is not in the table. Another selftest may have erased it.")
        signed_name = self._links.url(event, event.submission.files[0]).rpartition("/")[2]
        location = self._api.redirect_of(f"{self._path}/files/{signed_name}")
        answer = self._api.download(location, self._grants[0].uploads[0])
        if answer.body != self._content:
            raise PostfachError(
                f"The bucket answered {answer.summary} without the file. A policy may keep contact_api from it."
            )
        return "The link gave the file back unchanged."

    def erase_uploads(self) -> None:
        """Deletes the files that no post has claimed."""
        for granted in self._grants:
            self._bucket.delete_uploads(granted.grant.partition(".")[0])

    def _ask_for_grant(self) -> _Granted:
        self._grants.append(self._api.post(f"{self._path}/uploads", data=self._fields_with_file).parsed(_Granted))
        return self._grants[-1]
