"""Stand-ins for a mail's secrets. They mark whatever a template derives from them, and have no value to ask about."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Self

from postfach.domain.mail_types import LINK_NAMES, SECRET_NAMES
from postfach.domain.origin import is_within, origin_of
from postfach.rendering import sandbox
from postfach.rendering.formats import Formats
from postfach.rendering.run import FILTERS, Run
from postfach.rendering.samples import Blank
from postfach.rendering.translator import Translator

# Digits pass through the filters unchanged.
MARK = "730519642880"
# A value that begins as a URL is one to the end of its line, as a file's name may hold blanks.
_URL = re.compile(r"\A[a-z][a-z0-9+.-]{0,30}://.+|(?<![a-z0-9+.-])[a-z][a-z0-9+.-]{0,30}://\S+", re.IGNORECASE)
# These hand on what they are given.
_TRANSPARENT = (FILTERS["default"], FILTERS["e"], Run.each)


class Branches:
    """Answers each question about a secret's value, differently in each rendering.

    Up to five questions get every series of answers. Further ones repeat the series, which keeps a long loop cheap.
    """

    _VARIED = 5

    def __init__(self) -> None:
        self._series = self._asked = self._most_asked = 0

    def answer(self) -> bool:
        self._asked += 1
        return not self._series >> (self._asked - 1) % self._VARIED & 1

    def advance(self) -> bool:
        """Says whether there is another series."""
        self._most_asked = max(self._most_asked, self._asked)
        self._series, self._asked = self._series + 1, 0
        return self._series < 1 << min(self._most_asked, self._VARIED)


class StandIn(str):
    """A secret as it was given. That it is there is no secret."""

    branches: Branches

    size: int

    def __new__(cls, text: str, branches: Branches, size: int = len(MARK)) -> Self:
        stand_in = super().__new__(cls, text if MARK in text else text + MARK)
        stand_in.branches, stand_in.size = branches, size
        return stand_in

    def _derive(self, *_: object) -> Any:
        return Derived("", self.branches)

    def __eq__(self, other: object) -> Any:
        return False if self._is_presence(other) else self._derive()

    def __ne__(self, other: object) -> Any:
        return True if self._is_presence(other) else self._derive()

    def _is_presence(self, other: object) -> bool:
        return type(self) is StandIn and not isinstance(other, StandIn) and other in (None, "")

    __lt__ = __le__ = __gt__ = __ge__ = __contains__ = __mod__ = __neg__ = _derive
    __hash__ = str.__hash__

    def __iter__(self) -> Iterator[str]:
        # Its length is a question too.
        return (self._derive() for _ in range(self.size + (not self.branches.answer())))


class Derived(StandIn):
    def __bool__(self) -> bool:
        return self.branches.answer()


class StandIns:
    """A mail's data with its secrets replaced: what lies under a secret name, and every URL."""

    def __init__(self, data: Mapping[str, Any], origins: Collection[str]) -> None:
        self.branches, self._origins = Branches(), origins
        self.secrets: list[str] = []
        self._texts = [MARK]
        self.data = {name: self.replace(value, name) for name, value in data.items()}

    def replace(self, value: Any, name: str, secret: bool = False) -> Any:
        secret = secret or name in SECRET_NAMES
        if isinstance(value, dict):
            return {key: self.replace(inner, key, secret) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.replace(inner, "", secret) for inner in value]
        if isinstance(value, Blank) and name in LINK_NAMES:
            value = next(iter(self._origins), "https://app.invalid")
        has_url = isinstance(value, str) and bool(_URL.search(value))
        if not (has_url or (secret and value not in (None, ""))):
            return value
        self.secrets.append(str(value))
        text = _URL.sub(self._url, value) if has_url else ""
        self._texts.append(text if not secret or _URL.fullmatch(text) else "")
        return StandIn(self._texts[-1], self.branches, len(str(value)))

    def is_as_given(self, link: str) -> bool:
        """Whether the link stands like this in the data, or is the beginning of one that does."""
        return MARK in link and any(link.removesuffix(MARK).rstrip("…") in text for text in self._texts)

    def new_run(self, variables: Mapping[str, Any], translator: Translator, formats: Formats) -> Run:
        return _MarkingRun(variables, translator, formats, self)

    def _url(self, real: re.Match[str]) -> str:
        origin = origin_of(real[0]) if is_within(real[0], self._origins) else "https://app.invalid"
        return f"{origin}/{MARK}"


class _MarkingRun(Run):
    def __init__(
        self, variables: Mapping[str, Any], translator: Translator, formats: Formats, stand_ins: StandIns
    ) -> None:
        super().__init__(variables, translator, formats)
        self._stand_ins = stand_ins

    def apply(self, operation: Callable[..., object], *arguments: Any, **named: Any) -> object:
        first = arguments[0]
        if operation is Run.searched:
            return _Searched(first)
        if operation is sandbox.item and not isinstance(arguments[1], StandIn) and not isinstance(first, StandIn):
            found = operation(self, *arguments)
            # In a trial, nested data comes into being as it is looked up.
            return self._stand_ins.replace(found, arguments[1]) if isinstance(first, Blank) else found
        counts_items = operation is FILTERS["length"] and not isinstance(first, str)
        if operation in _TRANSPARENT or counts_items or not _holds_stand_in([*arguments, *named.values()]):
            return operation(self, *arguments, **named)
        result = ""
        # What fails on a stand-in, such as `date`, may work on the secret.
        with contextlib.suppress(Exception):
            result = str(operation(self, *arguments, **named))
        return Derived(result, self._stand_ins.branches)

    def translate(self, key: str, /, **given: object) -> str:
        text = "" if isinstance(key, StandIn) else super().translate(key, **given)
        return Derived(text, self._stand_ins.branches) if MARK in text or isinstance(key, StandIn) else text


class _Searched:
    def __init__(self, haystack: Any) -> None:
        self._haystack = haystack

    def __contains__(self, needle: object) -> bool:
        return needle.branches.answer() if isinstance(needle, StandIn) else needle in self._haystack


def _holds_stand_in(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_holds_stand_in, value.values() if isinstance(value, dict) else value))
    return isinstance(value, StandIn)
