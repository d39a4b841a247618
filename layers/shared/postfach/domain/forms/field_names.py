"""What a field's name says about its content, in the usual languages and under the wrappings of form builders."""

import re
import unicodedata
from enum import Enum, auto

HONEYPOTS = frozenset({"_gotcha", "_honey", "botcheck", "bot-field"})
# Hidden fields that tell other form services whom to mail.
_ORDERS = frozenset({"cc", "bcc", "ccemail", "recipient", "to"})
_MAX_LENGTH = 200


class NamePart(Enum):
    # `name`, `nom` and `nombre` are a whole name by themselves, and a part of one beside the other part.
    WHOLE = auto()
    FIRST = auto()
    LAST = auto()


_ADDRESS = re.compile("mail|reply.?to|courriel|correo|correio|posta|e.?post|sahkoposti|почт|メール|邮箱|郵箱|메일")
_NAME_PARTS = {
    NamePart.WHOLE: "name nom nombre nome naam namn navn nimi vorundnachname vornamenachname nomprenom imieinazwisko"
    " nomcomplet nombrecompleto имя фио 名前 お名前 氏名 姓名",
    NamePart.FIRST: "first firstname namefirst fname givenname forename vorname prenom voornaam fornamn fornavn imie",
    NamePart.LAST: "last lastname namelast lname familyname surname nachname familienname zuname nomdefamille apellido"
    " apellidos cognome sobrenome achternaam efternamn etternavn efternavn nazwisko фамилия",
}
_PART_BY_WORD = {word: part for part, words in _NAME_PARTS.items() for word in words.split()}
# Words around a name that do not change whose it is, as in `your-name`.
_WRAPPING = frozenset(
    """your ihr ihre dein deine votre tu su uw full vollstandiger contact kontakt customer client sender absender
    visitor author billing field fields input txt text""".split()  # noqa: SIM905
)
# Groups whose `name` is no person's, as in `company[name]`.
_THINGS = re.compile("company|firma|organi[sz]ation|business|produ[ck]t|proje[ck]t|event|item|file|page|site")


_FILE = re.compile(
    r"\bcvs?\b|(?<!pro)file|upload|attach|resume|document|photo|picture|image|portfolio|certificate|cover.?letter|scan|pdf"
    r"|screenshot|datei|anhang|anlage|lebenslauf|zeugnis|anschreiben|unterlage|dokument|foto|\bbild|nachweis|fichier"
)
_LINK = re.compile(
    r"\b(?:url|links?|site|web|www|blog|internet)\b|web.?(?:si|sei|page|adres)|home.?page|internet(?:seite|adresse)|domain"
    r"|portfolio|linked.?in|xing|github|instagram|facebook"
)
_CONSENT = re.compile("accept|agree|consent|privacy|terms|gdpr|datenschutz|dsgvo|einwillig|zustimm|einverst|agb")
_OTHER_NAMES = {
    "firstname": "vorname",
    "lastname": "nachname",
    "email": "replyto mail emailadresse",
    "phone": "tel telephone phonenumber telefon telefonnummer",
    "company": "firma unternehmen",
    "address": "adresse anschrift",
    "street": "strasse straße",
    "zip": "postcode plz postleitzahl",
    "city": "ort stadt",
    "country": "land",
    "date": "datum",
    "topic": "thema",
    "subject": "betreff",
    "message": "nachricht",
    "privacy": "datenschutz",
    "consent": "acceptance einwilligung",
}
_SYNONYMS = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}


def usual(name: str) -> str:
    """A field's name in its usual spelling, which is the same for `your-email`, `E-Mail` and `contact[email]`."""
    bare = re.sub(r"^(?:contact|fields|form_fields)\[(.*)\]$", r"\1", name[:_MAX_LENGTH].lower())
    # Contact Form 7 numbers its fields, as in `acceptance-412`.
    joined = re.sub(r"^your[-_ ]|-\d{3}$|[-_ ]", "", bare)
    return _SYNONYMS.get(joined, joined)


def is_usual(name: str) -> bool:
    return usual(name) in {"name", *_OTHER_NAMES}


def is_typed_by_visitor(name: str) -> bool:
    return not name.startswith("_") and name.lower() not in _ORDERS | HONEYPOTS


def says_address(name: str) -> bool:
    return bool(_ADDRESS.search(_plain(name)))


def says_contact(name: str) -> bool:
    return usual(name) in ("phone", "address", "street", "zip", "city", "country")


def says_consent(name: str) -> bool:
    return bool(_CONSENT.search(_plain(name)))


def says_link(name: str) -> bool:
    return bool(_LINK.search(" ".join(_words(name))))


def says_file(name: str) -> bool:
    return bool(_FILE.search(_plain(name).replace("_", " ")))


def name_part(name: str) -> NamePart | None:
    *groups, own = [piece for piece in re.split(r"[\[\].]", name[:_MAX_LENGTH]) if piece] or [""]
    if not is_typed_by_visitor(name) or _THINGS.search(_plain("".join(groups[-1:]))):
        return None
    return _PART_BY_WORD.get("".join(word for word in _words(own) if word not in _WRAPPING))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", _plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:_MAX_LENGTH])))


def _plain(name: str) -> str:
    """A field's name in lower case and without accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name[:_MAX_LENGTH].casefold()))
