"""The order of the selftest's steps, and which of them a deployment cannot show."""

import contextlib
from collections.abc import Iterator
from itertools import takewhile

from postfach.domain.address import Address
from postfach.domain.errors import PostfachError
from postfach.domain.mail.mail import Delivery
from postfach.domain.tenancy.actor import Actor
from postfach.foundation import topology
from postfach.foundation.topology import Environment
from postfach.operations.inbox import replies, submissions
from postfach.operations.inbox.replies import Draft
from postfach.operations.selftest import own_tenant
from postfach.operations.selftest.application import Application
from postfach.operations.selftest.own_tenant import OwnTenant
from postfach.operations.selftest.steps import Report, Result, Step
from postfach.operations.selftest.visitor import Visitor
from postfach.operations.selftest.waiting import Interrupted, Waiter
from postfach.services.file_links import FileLinks
from postfach.services.reply_addresses import ReplyAddresses
from postfach.transport.bucket import Bucket
from postfach.transport.own_api import OwnApi
from postfach.transport.secrets import Secrets
from postfach.transport.user_pool import UserPool


class Selftest:
    """One run. Whoever calls `run` calls `erase` afterwards, however the run has ended."""

    def __init__(
        self,
        actor: Actor,
        environment: Environment,
        bucket: Bucket,
        secrets: Secrets,
        pool: UserPool,
        sender: Address | None,
    ) -> None:
        actor.require_system_admin()
        if sender and sender.hash == environment.sender.hash:
            raise PostfachError(
                f"No application may send as the stage's own sender. Try --from selftest@{sender.domain}."
            )
        self._actor, self._environment, self._sender = actor, environment, sender
        self._bucket, self._pool, self._is_dev = bucket, pool, environment.stage == topology.LOCAL_STAGE
        self._api, self._tenant = OwnApi(environment.url), OwnTenant(actor)
        self._visitor = Visitor(self._api, self._tenant.form, FileLinks(secrets, environment.url), bucket)
        self._reply_addresses = ReplyAddresses(secrets, environment.reply_domain)
        self.is_interrupted = False
        self._waiter = Waiter(lambda: self.is_interrupted)
        self._application = Application(self._api, self._tenant, self._waiter)

    def run(self) -> Iterator[Report]:
        passed: set[str] = set()
        with contextlib.suppress(Interrupted):
            for step in takewhile(lambda _: not self.is_interrupted, self._steps()):
                yield (report := step.run(passed))
                if report.result is Result.OK:
                    passed.add(step.name)

    def interrupt(self) -> None:
        """Ends the run at its next wait or step. It never stops the erasure."""
        self.is_interrupted = True

    def erase(self) -> Report:
        return Step("erase", self._erase).run(set())

    def _steps(self) -> list[Step]:
        visitor, application = self._visitor, self._application
        no_checksums = "The emulator checks no checksums." if self._api.is_emulated else ""
        no_sender = "" if self._sender else "It needs --from ADDRESS."
        reply = Step("reply", self._await_reply, "notification", self._why_no_replies())
        return [
            Step("set up", self._set_up),
            Step("form", visitor.post, "set up"),
            Step("notification", self._await_notification, "form"),
            Step("upload", visitor.upload, "form"),
            Step("checksum", visitor.upload_other_content, "upload", no_checksums),
            Step("file link", visitor.follow_link, "upload"),
            Step("code", application.send_code, "set up"),
            Step("composed", application.send_composed, "set up", no_sender),
            Step("raw", application.send_raw, "composed", no_sender),
            Step("delivery", self._await_delivery, "notification", self._why_no_reports()),
            Step("bounce", self._await_bounce, "delivery", self._why_no_reports()),
            *([reply] if self._environment.reply_domain else []),
            Step("admin", self._open_admin),
        ]

    def _why_no_reports(self) -> str:
        if self._environment.redirect_all_to:
            return "With redirect_all_to, no mail reaches SES's simulator."
        if self._environment.smtp_secret:
            return "SMTP reports no deliveries or bounces."
        return "The emulator sends no SES events." if self._api.is_emulated and not self._is_dev else ""

    def _why_no_replies(self) -> str:
        return "With redirect_all_to, no mail reaches reply_domain." if self._environment.redirect_all_to else ""

    def _await_reply(self) -> str:
        enquiry = self._visitor.submission
        self._write_to(self._reply_addresses.of(enquiry))
        if not self._waiter.until(lambda: submissions.get(self._actor, enquiry).submission.received):
            raise PostfachError(
                f"A mail to {self._environment.reply_domain} has not come back. Check its MX record, the doctor's "
                "findings, and the log of inbound."
            )
        return "A mail to reply_domain was filed with its enquiry."

    def _write_to(self, address: Address) -> None:
        """Sends a mail to this address that is not marked as automatic, by replying to an enquiry posted from it."""
        if self._is_dev:
            self._api.post("/mailbox/inbound", params={"to": address}, data=b"From: a@example.org\n\nA selftest")
        else:
            replies.send(self._actor, self._bucket, self._visitor.post_from(address), Draft("A selftest"))

    def _set_up(self) -> str:
        earlier = own_tenant.erase_all(self._actor, self._bucket, self._pool)
        self._tenant.create(self._sender)
        erased = " Erased what an earlier run had left." if earlier else ""
        is_moved = self._tenant.sender != self._sender
        moved = " It sends from a subdomain, as a client has the domain." if is_moved else ""
        return f"Made the client {self._tenant.scope}.{moved}{erased}"

    def _await_notification(self) -> str:
        self._waiter.until_sent(self._visitor.submission)
        return "The post's notification was sent."

    def _await_delivery(self) -> str:
        self._waiter.until_reported(self._visitor.submission, Delivery.DELIVERED)
        return self._reported("delivery")

    def _await_bounce(self) -> str:
        self._application.cause_bounce()
        return self._reported("bounce")

    def _reported(self, what: str) -> str:
        return f"A {what} was recorded." + (" `postfach dev` only imitates SES's report." if self._is_dev else "")

    def _open_admin(self) -> str:
        self._api.redirect_of("/admin")
        return "The admin asks for a login."

    def _erase(self) -> str:
        own_tenant.erase_all(self._actor, self._bucket, self._pool)
        self._visitor.erase_uploads()
        return "The client is gone, with its posts, files, mails and keys."
