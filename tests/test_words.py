"""What a visitor sends has one name in each language, on every screen and in every mail."""

import re

import pytest

from functions.admin import texts
from postfach.rendering.translations.translator import built_in

OTHER_NAMES = {"en": r"(?<!{)\b(messages?|submissions?|posts)\b", "de": r"\b(Nachricht(en)?|Einsendung(en)?)\b"}
# These name the field that holds the visitor's own words.
OF_THE_FIELD = {"field.message", "placeholder.message"}


@pytest.mark.parametrize("language", OTHER_NAMES)
def test_it_is_called_an_enquiry(language):
    every = [*texts.of(language).items(), *built_in(language).items(), *built_in(language, "informal").items()]
    assert {key for key, text in every if re.search(OTHER_NAMES[language], text, re.IGNORECASE)} == OF_THE_FIELD
