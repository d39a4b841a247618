"""The runner's web server: API Gateway's routes, and beside them the demo form and the mailbox."""

import contextlib
import io
import json
from collections.abc import Mapping
from typing import cast

import flask
from werkzeug.wrappers import Response

from postfach import store
from postfach.domain import language
from postfach.domain.forms import starter_form
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from postfach.local import payloads
from postfach.local.emulator import HOST
from postfach.local.inbound import Refused
from postfach.local.mailbox import Mailbox, Received
from postfach.local.worker import Failed, Worker
from postfach.rendering.translations.visitor_texts import VisitorTexts
from postfach.store.tenancy import scope_configs

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
# Lambda's limit, for a request and for its answer.
_MAX_PAYLOAD = 6 * 2**20
_MAIL_POLICY = (
    "sandbox allow-popups allow-popups-to-escape-sandbox allow-downloads; default-src 'none'; "
    "style-src 'unsafe-inline'; img-src *"
)


def create(workers: Mapping[str, Worker], mailbox: Mailbox) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None, template_folder="pages")
    # Keeps other websites from reading the mailbox by DNS rebinding, with a name of theirs that points here.
    app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]
    app.url_map.merge_slashes = False
    app.add_template_filter(lambda value: json.dumps(value, indent=2, ensure_ascii=False), "indented")
    app.add_url_rule("/<path:_>", "gateway", lambda _: _gateway(workers), methods=_METHODS)

    @app.before_request
    def one_name() -> Response | None:
        """Redirects pages from localhost to 127.0.0.1, as cookies and origins depend on the host's name."""
        is_page = flask.request.method == "GET" and flask.request.path.partition("/admin")[0] in ("", "/")
        other = is_page and flask.request.host.startswith("localhost")
        return flask.redirect(flask.request.url.replace("localhost", HOST, 1)) if other else None

    @app.get("/healthz")
    def health() -> tuple[str, int]:
        try:
            scope_configs.form("healthz")
        except store.Unavailable:
            return "The emulator does not answer. Start postfach dev again.", 503
        return "ok", 200

    @app.get("/")
    def demo() -> str:
        forms = [config for config in scope_configs.within() if config.scope.form]
        chosen = next((form for form in forms if form.scope.form == flask.request.args.get("form")), None)
        form = chosen or next(iter(forms), SYSTEM_CONFIG)
        languages = language.preferences(flask.request.headers.get("Accept-Language", ""))
        texts = VisitorTexts(RenderContext(form), languages, ["common.send"])
        inputs = starter_form.inputs(form.settings)
        return flask.render_template("demo.html", forms=forms, form=form, inputs=inputs, texts=texts)

    _add_mailbox(app, mailbox)
    return app


def _add_mailbox(app: flask.Flask, mailbox: Mailbox) -> None:
    @app.get("/mailbox")
    @app.get("/mailbox/<int:number>")
    def read(number: int | None = None) -> str:
        mails = list(reversed(mailbox.mails))
        shown = _find(mailbox, number) if number else next(iter(mails), None)
        alerts = list(reversed(mailbox.alerts))
        return flask.render_template(
            "mailbox.html",
            mails=mails,
            alerts=alerts,
            calls=list(reversed(mailbox.calls)),
            shown=shown,
            opened=bool(number),
            counts=counts(),
        )

    @app.get("/mailbox/counts")
    def counts() -> str:
        mails, calls = (kept[-1].number if kept else 0 for kept in (mailbox.mails, mailbox.calls))
        return f"{mails}-{len(mailbox.alerts)}-{calls}"

    @app.post("/mailbox/webhook")
    def receive() -> str:
        mailbox.take_call(list(flask.request.headers.items()), flask.request.get_json())
        return "ok"

    @app.post("/mailbox/inbound")
    def inbound() -> Response:
        # A plus that was not escaped arrives as a blank.
        recipients = [to.replace(" ", "+") for to in flask.request.args.getlist("to")]
        try:
            mailbox.receive(flask.request.get_data(), recipients)
        except Refused as refusal:
            return Response(str(refusal), 422, mimetype="text/plain")
        return Response("ok", 202, mimetype="text/plain")

    @app.post("/mailbox/<int:number>/reply")
    def reply(number: int) -> Response:
        answered = _find(mailbox, number)
        mailbox.take(answered.answer(flask.request.form["text"]), answered.answered_to)
        return flask.redirect("/mailbox", 303)

    @app.get("/mailbox/<int:number>/html")
    def html(number: int) -> Response:
        return Response(
            _find(mailbox, number).part("html"), headers={"Content-Security-Policy": _MAIL_POLICY}, mimetype="text/html"
        )

    @app.get("/mailbox/<int:number>/eml")
    def source(number: int) -> Response:
        return flask.send_file(
            io.BytesIO(_find(mailbox, number).raw), as_attachment=True, download_name=f"{number}.eml"
        )

    @app.get("/mailbox/<int:number>/files/<int:place>")
    def attachment(number: int, place: int) -> Response:
        part = next(iter(_find(mailbox, number).files[place:]), None) or flask.abort(404)
        content = io.BytesIO(cast(bytes, part.get_payload(decode=True)))
        return flask.send_file(content, as_attachment=True, download_name=part.get_filename() or "file")


def _find(mailbox: Mailbox, number: int) -> Received:
    return next((mail for mail in list(mailbox.mails) if mail.number == number), None) or flask.abort(404)


def _gateway(workers: Mapping[str, Worker]) -> Response:
    request = flask.request
    function = payloads.route(request.path) or flask.abort(404)
    target = request.environ["REQUEST_URI"]
    payload = payloads.http(
        request.method, target, request.headers.items(), request.get_data(), request.remote_addr or HOST
    )
    if len(json.dumps(payload, ensure_ascii=False).encode()) > _MAX_PAYLOAD:
        return _gateway_error(413, "Request Entity Too Large")
    with contextlib.suppress(Failed):
        answer = workers[function.name].invoke(payload)
        if len(json.dumps(answer)) <= _MAX_PAYLOAD:
            status, headers, body = payloads.http_answer(answer)
            return Response(body, status, headers)
    return _gateway_error(500, "Internal Server Error")


def _gateway_error(status: int, message: str) -> Response:
    """An error as API Gateway gives it: without CORS headers, so a script on another origin cannot read it."""
    return Response(json.dumps({"message": message}), status, mimetype="application/json")
