"""CPU per mail from intake to sent, beside django-post-office sending the same mails."""

import contextlib
import re
import tempfile
import time
from collections import Counter

from postfach.foundation import topology
from postfach.local.mailbox import Mailbox
from tests.bench import sample
from tests.harness.data.example import SHOP


@contextlib.contextmanager
def metered(postfach):
    """Counts this thread's CPU inside the functions. The emulator and the mail server run elsewhere."""
    seconds, invoke = Counter(), postfach.invoke

    def timed(function, *rest, **more):
        began = time.thread_time()
        answer = invoke(function, *rest, **more)
        seconds[function.name] += time.thread_time() - began
        return answer

    postfach.invoke = timed
    yield seconds
    del postfach.invoke


def per_mail(postfach):
    mailbox = Mailbox()
    with mailbox.listening() as address:
        postfach.configure(SHOP, send_confirmation=True, **sample.UNLIMITED)
        postfach.redeploy(plain_smtp=address, form_cache_seconds=30)
        _submit(postfach, 3)
        with _post_office(address, list(mailbox.mails)[:2]) as (send, send_batch):
            ours, theirs = _in_turns(postfach, mailbox, 60, lambda: _submit(postfach, 10), lambda: send(20))
            yield "CPU per mail of a form", *_compared(ours, theirs)
            deliver_batch(postfach)
            ours, theirs = _in_turns(postfach, mailbox, 10, lambda: deliver_batch(postfach), send_batch)
            yield "CPU per mail in batches of 100", *_compared(ours, theirs)


def _in_turns(postfach, mailbox, turns, our_work, their_work):
    """Gives each side's CPU per mail. They take turns, so that a machine whose speed drifts slows both alike."""
    before, baseline = mailbox.mails[-1].number, 0
    with metered(postfach) as seconds:
        for _ in range(turns):
            start = mailbox.mails[-1].number
            our_work()
            middle, began = mailbox.mails[-1].number, time.thread_time()
            their_work()
            baseline += time.thread_time() - began
            assert mailbox.mails[-1].number - middle == middle - start
    mails = (mailbox.mails[-1].number - before) / 2
    return seconds.total() / mails, baseline / mails


def _compared(ours, theirs):
    return f"{ours * 1000:.1f} ms, {ours / theirs:.2f}×", f"{theirs * 1000:.1f} ms in django-post-office"


def deliver_batch(postfach):
    """Sends a batch of 100, and lets the time pass that the queue spreads it over."""
    assert postfach.emails(sample.batch(), "/batch").status == 200
    postfach.prepare()
    postfach.clock.sleep(10)
    return postfach.run(topology.QUEUE_BATCH)


def _submit(postfach, count):
    for _ in range(count):
        postfach.submit(sample.enquiry(), user_agent=sample.BROWSER)
        postfach.run(topology.QUEUE_BATCH)


@contextlib.contextmanager
def _post_office(address, mails):
    """Gives a function that sends so many of the form's mails, and one that sends a batch."""
    import django
    from django.conf import settings
    from django.core.management import call_command

    with tempfile.TemporaryDirectory() as folder:
        host, port = address.split(":")
        settings.configure(
            INSTALLED_APPS=["post_office"],
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/mails.sqlite"}},
            TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
            EMAIL_HOST=host,
            EMAIL_PORT=int(port),
        )
        django.setup()
        call_command("migrate", verbosity=0)
        from post_office import mail, models

        for number, sent in enumerate(mails):
            text, html = (
                re.sub(r"person\d+@example.org", "{{ email }}", sent.part(kind)) for kind in ("plain", "html")
            )
            models.EmailTemplate.objects.create(name=number, subject="From {{ name }}", content=text, html_content=html)

        def send(count):
            for number in range(count):
                enquiry = sample.enquiry()
                # It sends its queue from a pool of threads, so this one does that work itself, mail by mail as we do.
                mail.send(enquiry["email"], "post@example.com", str(number % 2), enquiry)
                for queued in mail.get_queued():
                    queued.dispatch()

        def send_batch():
            for one in sample.batch():
                mail.send(one["to"], one["from"], subject=one["subject"], message=one["text"], html_message=one["html"])
            for queued in mail.get_queued():
                queued.dispatch()

        send(6)
        yield send, send_batch
        assert not models.Email.objects.exclude(status=models.STATUS.sent).exists()
