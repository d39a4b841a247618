"""The network between a command and a deployment: the gateway, a bucket as strict as S3, and SES's simulator."""

import base64
import hashlib
import io
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from tests.harness.data.example import URL

_really_send = HTTPAdapter.send


def response(status, body=b"", headers=()):
    made = requests.Response()
    made.status_code, made.raw = status, io.BytesIO(body)
    made.headers.update(headers)
    return made


class Outside:
    """While the command waits, the deployment works. `disturb` may answer a request first, or raise."""

    def __init__(self, postfach, monkeypatch):
        self._postfach, self._sleep, self._reported = postfach, postfach.clock.sleep, 0
        self.requests, self.disturb = [], lambda request: None
        self.checks_checksums = self.has_cors_rule = self.has_mx_record = self.ses_reports = self.works = True
        monkeypatch.setattr(HTTPAdapter, "send", lambda adapter, request, **how: self._send(adapter, request, how))
        monkeypatch.setattr(postfach.clock, "sleep", self._pass_time)

    def _send(self, adapter, request, how):
        self.requests.append(request)
        answer = self._answer(adapter, request, how)
        answer.request, answer.url = request, request.url
        return answer

    def _answer(self, adapter, request, how):
        if (answer := self.disturb(request)) is not None:
            return answer
        if request.url.startswith(URL):
            body = request.body.encode() if isinstance(request.body, str) else request.body or b""
            answer = self._postfach.request(request.method, request.path_url, body, **request.headers)
            return response(answer.status, answer.body, answer.headers)
        assert urlsplit(request.url).hostname == "127.0.0.1"
        if request.method == "POST" and self.checks_checksums and not _has_its_checksum(request.body):
            return response(400, b"<Error><Code>BadDigest</Code></Error>")
        answer = _really_send(adapter, request, **how | {"proxies": {}})
        if not self.has_cors_rule:
            answer.headers.pop("Access-Control-Allow-Origin", None)
        return answer

    def _pass_time(self, seconds):
        # Long steps, so that a command that waits in vain soon loses its patience.
        self._sleep(max(seconds, 10))
        if not self.works or self._postfach.function:
            return
        accepted = self._postfach.run()
        new, self._reported = accepted[self._reported :], len(accepted)
        for mail in new if self.ses_reports else ():
            if mail.to.startswith("bounce@"):
                self._postfach.bounce(mail)
            elif mail.to.startswith("reply+") and self.has_mx_record:
                self._postfach.deliver(mail.raw, mail.to)
            else:
                self._postfach.report(mail, "Delivery")


def _has_its_checksum(upload):
    content = upload.partition(b'filename="file"\r\n\r\n')[2].rpartition(b"\r\n--")[0]
    return base64.b64encode(hashlib.sha256(content).digest()) in upload
