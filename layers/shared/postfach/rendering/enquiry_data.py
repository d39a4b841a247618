"""The variables that a mail gets from its enquiry. They are worded only once the mail's language is known."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from postfach.domain.forms.answers import Label
from postfach.domain.forms.submission import File, Submission
from postfach.domain.values import Value
from postfach.rendering.translations import answer_words
from postfach.rendering.translations.translator import Translator


class Enquiry(Value):
    submission: Submission
    # What becomes of its files in this mail: those that are attached, those that are linked, and those that are gone.
    attached: Collection[File] = ()
    urls: Mapping[File, str] = {}
    missing: Collection[int] = ()

    def variable(self, name: str, translator: Translator) -> Any:
        submission = self.submission
        match name:
            case "answers":
                read = zip(
                    submission.shown_answers, answer_words.pairs(translator, submission.shown_answers), strict=True
                )
                return [{"name": one.name, "label": label, "value": value} for one, (label, value) in read]
            case "fields":
                return [
                    {"name": field, "label": answer_words.label(translator, Label(field)), "value": value}
                    for field, value in submission.shown
                ]
            case "files":
                return [self._file(file, translator) for file in submission.files]
            case "choices":
                return answer_words.choices(translator, submission.shown_answers)
        return answer_words.quote(translator, submission.own_answers)

    def _file(self, file: File, translator: Translator) -> dict[str, Any]:
        return {
            "name": file.name,
            "label": answer_words.label(translator, self.submission.label_of(file.field)),
            "kilobytes": math.ceil(file.size / 1000),
            "attached": file in self.attached,
            "url": self.urls.get(file),
            "missing": file.number in self.missing,
        }


def variables(enquiry: Enquiry) -> dict[str, Enquiry]:
    """Placeholders for an enquiry's language-dependent template variables. `worded` replaces them later."""
    return dict.fromkeys(("answers", "fields", "files", "choices", "quote"), enquiry)


class Words(Value):
    """A placeholder in a template's data, which is replaced by the translation of `key`."""

    key: str


def worded(data: Mapping[str, Any], translator: Translator) -> dict[str, Any]:
    def value_of(name: str, one: Any) -> Any:
        if isinstance(one, Enquiry):
            return one.variable(name, translator)
        if isinstance(one, Words):
            return translator.text(one.key, lambda _: "")
        is_of_digest = name == "posts" and isinstance(one, list) and all(isinstance(post, dict) for post in one)
        return [worded(post, translator) for post in one] if is_of_digest else one

    return {name: value_of(name, one) for name, one in data.items()}
