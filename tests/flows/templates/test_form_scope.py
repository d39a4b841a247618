"""A form's own words."""

import pytest

from postfach.domain.tenancy import config
from postfach.domain.tenancy.actor import OPERATOR
from postfach.operations.tenancy import configuration
from tests.harness.data.example import VISITOR
from tests.harness.stack.doors import Refused

JOBS = '[tenants.acme]\nnotify = ["office@example.com"]\nsend_confirmation = true\n[tenants.acme.sites.www.forms.jobs]'


def test_a_form_has_its_own_confirmation_and_thank_you_text(postfach, set_template):
    configuration.apply(OPERATOR, config.parse(JOBS).declarations)
    set_template("acme/www/jobs", "contact_confirmation", "<p>Your application</p>")
    postfach.cli("translations", "set", "acme/www/jobs", "en", "page.thanks_text", "Good luck!")
    for form, expected in (("jobs", True), ("contact", False)):
        thanks = postfach.post({"email": VISITOR}, form).json["message"]
        confirmation = [mail for mail in postfach.run() if mail.to == VISITOR][-1]
        assert (thanks == "Good luck!") == expected
        assert ("Your application" in confirmation.text) == expected
    assert "welcome" not in [row["name"] for row in postfach.cli("templates", "list", "acme/www/jobs")]
    with pytest.raises(Refused, match=r"never sends welcome. Write acme/www"):
        set_template("acme/www/jobs", "welcome", "<p>Hello</p>")
    postfach.cli("forms", "delete", "acme/www/jobs", "--yes")
    assert "Good luck" not in postfach.dump()
