"""Solves the captcha as the script does."""

from unittest import mock

import altcha

from functions.contact_api import captcha


def solved(postfach, form="contact"):
    """The browser's tests solve one at its real cost."""
    with mock.patch.object(captcha, "_COST", 1):
        challenge = altcha.Challenge.from_dict(postfach.request("GET", f"/f/{form}/challenge").json)
    return altcha.Payload(challenge, altcha.solve_challenge(challenge)).to_base64()
