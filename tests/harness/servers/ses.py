"""SES v2 on loopback, for the real client. Each send takes the next step of `script`, and is accepted without one."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from tests.harness.data.messages import Received

THROTTLE = (429, "TooManyRequestsException", "Maximum sending rate exceeded.")
PAUSED = (400, "SendingPausedException", "Sending is paused.")
REJECT = (400, "MessageRejected", "Illegal address")
ERROR_500 = (500, "InternalFailure", "")
HANG, ACCEPT_AND_DROP = "hang", "accept and drop"


def unverified(address):
    text = f"Email address is not verified. The following identities failed the check in region EU-CENTRAL-1: {address}"
    return 400, "MessageRejected", text


class ScriptedSes(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self, clock):
        self.clock, self.script, self.tries, self.accepted = clock, [], [], []
        self.identities, self.suppressed = {}, []
        # With `keep_alive`, a connection whose port is in `dropped` fails only once it is used again.
        self.keep_alive, self.ports, self.dropped = False, [], set()
        # So many of the next reads are throttled.
        self.throttled_reads = 0
        self.account = {
            "ProductionAccessEnabled": True,
            "SendingEnabled": True,
            "SendQuota": {"MaxSendRate": 14},
            "DeliveryAttributes": {"SharedPoolDeliveryMode": "REGIONAL"},
        }


class _Handler(BaseHTTPRequestHandler):
    @property
    def protocol_version(self):
        return "HTTP/1.1" if self.server.keep_alive else "HTTP/1.0"

    def do_POST(self):
        if self.path.endswith("/identities"):
            return self._create_identity(self._body()["EmailIdentity"])
        ses, asked = self.server, self._body()
        ses.ports.append(self.client_address[1])
        if ses.ports[-1] in ses.dropped:
            self.close_connection = True
            return None
        (to,), tags = asked["Destination"]["ToAddresses"], {tag["Name"]: tag["Value"] for tag in asked["EmailTags"]}
        mail = Received(to, base64.b64decode(asked["Content"]["Raw"]["Data"]), tags, ses.clock.now())
        ses.tries.append(mail)
        step = ses.script.pop(0) if ses.script else None
        step = step(mail) if callable(step) else step
        if step in (None, ACCEPT_AND_DROP):
            ses.accepted.append(mail)
        if step == HANG:
            return self.rfile.read()
        if step != ACCEPT_AND_DROP:
            return self._refuse(*step) if step else self._answer({"MessageId": f"ses-{len(ses.accepted)}"})
        return None

    def do_GET(self):
        ses, url = self.server, urlsplit(self.path)
        if ses.throttled_reads:
            ses.throttled_reads -= 1
            return self._refuse(*THROTTLE)
        if url.path.endswith("/account"):
            return self._answer(ses.account)
        if url.path.endswith("/addresses"):
            # One to a page.
            start = int(parse_qs(url.query).get("NextToken", ["0"])[0])
            page = [
                {"EmailAddress": one, "Reason": "BOUNCE", "LastUpdateTime": 1} for one in ses.suppressed[start:][:1]
            ]
            more = {"NextToken": str(start + 1)} if ses.suppressed[start + 1 :] else {}
            return self._answer({"SuppressedDestinationSummaries": page, **more})
        if "/addresses/" in url.path and self._last() in ses.suppressed:
            return self._answer({"SuppressedDestination": {"EmailAddress": self._last()}})
        identity = ses.identities.get(self._last())
        return self._answer(identity) if identity else self._refuse(404, "NotFoundException", "")

    def do_PUT(self):
        name, _, setting = self.path.partition("/identities/")[2].partition("/")
        identity, asked = self.server.identities[name], self._body()
        if setting == "mail-from":
            identity["MailFromAttributes"] = asked | {"MailFromDomainStatus": "PENDING"}
        elif setting == "feedback":
            identity["FeedbackForwardingStatus"] = asked["EmailForwardingEnabled"]
        elif identity["DkimAttributes"]["Status"] == "NOT_STARTED":
            identity["DkimAttributes"] = {"Status": "PENDING", "Tokens": ["four", "five", "six"]}
        else:
            return self._refuse(400, "BadRequestException", "The identity has these attributes already.")
        return self._answer({})

    def do_DELETE(self):
        self.server.suppressed.remove(self._last())
        self._answer({})

    def log_message(self, *_):
        pass

    def _create_identity(self, name):
        if name in self.server.identities:
            return self._refuse(400, "AlreadyExistsException", "")
        dkim = {"Status": "PENDING", "Tokens": ["one", "two", "three"]}
        self.server.identities[name] = {
            "VerifiedForSendingStatus": False,
            "DkimAttributes": dkim,
            "MailFromAttributes": {},
            "FeedbackForwardingStatus": True,
        }
        return self._answer({})

    def _last(self):
        return unquote(self.path.rpartition("/")[2])

    def _body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def _refuse(self, status, code, message):
        self._answer({"message": message}, status, code)

    def _answer(self, value, status=200, code=None):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if code:
            self.send_header("x-amzn-ErrorType", code)
        self.end_headers()
        self.wfile.write(body)
