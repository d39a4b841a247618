"""The doctor's check of the stored templates and words."""

import shlex
from collections.abc import Iterator

from postfach.domain.tenancy.actor import OPERATOR
from postfach.foundation.topology import Environment
from postfach.operations.doctor.findings import Finding, Level
from postfach.operations.templates.review import Review

_CHECK = "secrets"


def examine(environment: Environment) -> Iterator[Finding]:
    review = Review(OPERATOR)
    found = [*_words(review, environment), *_slips(review), *_by_editors(review)]
    yield from found or [Finding(_CHECK, Level.OK, "Every template and text is used as it was saved.", "")]


def _words(review: Review, environment: Environment) -> Iterator[Finding]:
    for scope, tag, key in review.unsafe_words():
        text = f"The text {key} ({tag}) of {scope} is not used, as it could put a value into an address."
        reword = environment.command(f"translations set {scope} {tag} {shlex.quote(key)} TEXT")
        yield Finding(_CHECK, Level.FAULT, text, f"The admin's editor shows it. Reword it there, or: {reword}")


def _slips(review: Review) -> Iterator[Finding]:
    for scope, version, problem in review.slips():
        text = f"{version.name} of {scope} is not used as it is saved in {version.scope}. {problem}"
        yield Finding(_CHECK, Level.FAULT, text, "Change that template or its words, or add the host to origins.")


def _by_editors(review: Review) -> Iterator[Finding]:
    for version in review.by_editors():
        text = (
            f"{version.name} of {version.scope} was saved by {version.author}, who was no designer. Its HTML could "
            "send a mail's content elsewhere. In an application's mail, it goes without remote fonts and style sheets."
        )
        yield Finding(_CHECK, Level.WARNING, text, "Read its HTML in the admin, and save it again as a designer.")
