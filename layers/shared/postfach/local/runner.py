"""Starts all parts of `postfach dev`, and stops them again in the reverse order."""

import contextlib
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable
from functools import partial

from waitress.server import create_server

from postfach.domain.errors import PostfachError
from postfach.domain.tenancy.actor import OPERATOR
from postfach.domain.tenancy.config import DEFAULT_STAGE, Config
from postfach.foundation import clock, topology
from postfach.foundation.topology import Environment
from postfach.local import demo, emulator, inbound, site, state
from postfach.local.mailbox import Alert, Mailbox
from postfach.local.resources import SENDER, Resources
from postfach.local.triggers import Triggers
from postfach.local.worker import Worker
from postfach.operations.tenancy import configuration
from postfach.runtime import wiring
from postfach.transport.user_pool import UserPool

_NAME = "postfach"
_STARTED_AT_ONCE = (topology.CONTACT_API, topology.HANDLER, topology.PREPARER, topology.DISPATCHER)

Say = Callable[[str], None]


def run(port: int, config: Config, smtp: str | None, tick: float, reply_domain: str, say: Say) -> None:
    stopping, mailbox = threading.Event(), Mailbox()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(_listen(port))
        running = stack.enter_context(state.claimed())
        endpoint = stack.enter_context(emulator.running(state.folder() / "emulator"))
        emulator.confine(endpoint)
        resources = Resources(endpoint)
        url = f"http://{emulator.HOST}:{listener.getsockname()[1]}"
        sender = config.stages[DEFAULT_STAGE].sender if DEFAULT_STAGE in config.stages else SENDER
        smtp = smtp or stack.enter_context(mailbox.listening())
        environment = resources.provide(_NAME, url, plain_smtp=smtp, sender=sender, reply_domain=reply_domain)
        workers = _workers(environment, stack)
        mailbox.receive = partial(inbound.receive, resources, environment, workers.get(topology.INBOUND.name))
        stack.callback(stopping.set)
        wired = wiring.Wiring(environment)
        triggers = Triggers(resources, workers, stopping)
        _trigger(triggers, workers, environment, tick)
        _show_alerts(triggers, resources.alert_queue(_NAME), mailbox, say)
        try:
            configuration.apply(OPERATOR, config.declarations, config.pulled.get(topology.LOCAL_STAGE, ""))
        except configuration.WouldUndo as undone:
            advice = "Run `postfach --local pull` to keep them, or `postfach --local apply --force`."
            say(f"The file is not applied, as it would undo changes made in the admin:\n{undone}\n{advice}\n")
        links = _links(url, wired.user_pool)
        state.publish(running, endpoint, environment)
        # With one worker for each function, requests often queue. That is not worth a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(site.create(workers, mailbox), sockets=[listener], threads=8)
        threading.Thread(target=server.run, daemon=True).start()
        say(links)
        stopping.wait()
        listener.detach()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((emulator.HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise PostfachError(f"Port {port} cannot be used: {cause}. Choose another with --port.") from None


def _workers(environment: Environment, stack: contextlib.ExitStack) -> dict[str, Worker]:
    log = state.folder() / "functions.log"
    log.write_bytes(b"")
    functions = {function.name: function for function in environment.functions} | {"express": topology.DISPATCHER}
    functions |= {f"caller {number}": topology.WEBHOOK for number in range(1, topology.CALLERS)}
    workers = {name: Worker(function, environment.variables(), log) for name, function in functions.items()}
    for worker in workers.values():
        stack.callback(worker.stop)
    for function in _STARTED_AT_ONCE:
        workers[function.name].start()
    return workers


def _trigger(triggers: Triggers, workers: dict[str, Worker], environment: Environment, tick: float) -> None:
    for worker in workers.values():
        if worker.function.schedule:
            triggers.schedule(worker, tick)
        if worker.function.stream_prefixes:
            triggers.stream(worker, environment.table)
        if worker.function is topology.WEBHOOK:
            triggers.queue(worker, environment.call_queue, 1)
    triggers.queue(workers[topology.DISPATCHER.name], environment.queue, topology.QUEUE_BATCH)
    triggers.queue(workers["express"], environment.express_queue, topology.EXPRESS_BATCH)


def _show_alerts(triggers: Triggers, queue: str, mailbox: Mailbox, say: Say) -> None:
    def show(subject: str, text: str) -> None:
        mailbox.alerts.append(Alert(clock.now(), subject, text))
        say(f"ALERT {subject}")

    triggers.alerts(queue, show)


def _links(url: str, pool: UserPool) -> str:
    folder = state.folder()
    return "\n".join(
        [
            "Postfach is running. Stop it with Ctrl-C.\n",
            f"  Demo form  {url}/",
            f"  Mailbox    {url}/mailbox",
            f"  Admin      {url}/admin  as {demo.USER} with the password {demo.login(pool, folder)}",
            f"  Data, logs {folder.as_uri()}",
            *(f"\n{example}" for example in demo.curl_lines(url, folder)),
            f"\nSee webhook calls in the mailbox:\n\n  postfach --local webhooks add system {url}/mailbox/webhook\n",
        ]
    )
