"""CPU per mail from intake to sent, beside django-post-office sending the same mails."""

import contextlib
import re
import tempfile
import time
from collections import Counter

from postfach import topology
from postfach.local.mailbox import Mailbox
from tests.bench import sample

# The two sides take turns, so that a machine whose speed drifts slows both alike.
_TURNS, _SUBMISSIONS_A_TURN = 60, 10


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
        postfach.configure(send_confirmation=True, **sample.UNLIMITED)
        postfach.redeploy(plain_smtp=address, form_cache_seconds=30)
        _submit(postfach, 3)
        baseline = 0
        with _post_office(address, list(mailbox.mails)[:2]) as send, metered(postfach) as seconds:
            for _ in range(_TURNS):
                _submit(postfach, _SUBMISSIONS_A_TURN)
                baseline += send(2 * _SUBMISSIONS_A_TURN)
        mails = 2 * _TURNS * _SUBMISSIONS_A_TURN
        assert mailbox.mails[-1].number == 2 * (mails + 6)
    ours, theirs = seconds.total() / mails, baseline / mails
    yield "CPU per mail", f"{ours * 1000:.1f} ms, {ours / theirs:.2f}×", f"{theirs * 1000:.1f} ms in django-post-office"


def _submit(postfach, count):
    for _ in range(count):
        postfach.submit(sample.enquiry(), user_agent=sample.BROWSER)
        postfach.run(topology.QUEUE_BATCH)


@contextlib.contextmanager
def _post_office(address, mails):
    """Gives a function that sends so many mails, and says how much CPU that took."""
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
            began = time.thread_time()
            for number in range(count):
                enquiry = sample.enquiry()
                # It sends its queue from a pool of threads, so this one does that work itself, mail by mail as we do.
                mail.send(enquiry["email"], "post@example.com", str(number % 2), enquiry)
                for queued in mail.get_queued():
                    queued.dispatch()
            return time.thread_time() - began

        send(6)
        yield send
        assert not models.Email.objects.exclude(status=models.STATUS.sent).exists()
