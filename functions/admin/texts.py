"""The texts of the admin's interface, in English and German."""

import json
import tomllib
from functools import cache
from pathlib import Path

from postfach.domain import refusals

LANGUAGES = ("en", "de")
_HERE = Path(__file__).parent


@cache
def of(language: str) -> dict[str, str]:
    built = _built(_HERE, language)
    return json.loads(built.read_bytes()) if built.exists() else _from_source(language)


def build(package: Path) -> None:
    """Writes each language's texts into a copy of this package as JSON, which is far quicker to read than TOML."""
    for language in LANGUAGES:
        _built(package, language).write_text(json.dumps(_from_source(language), sort_keys=True))


def _built(package: Path, language: str) -> Path:
    return package / "texts" / f"{language}.json"


def _from_source(language: str) -> dict[str, str]:
    files = (_HERE / "texts").glob(f"*.{language}.toml")
    groups = (group for file in files for group in tomllib.loads(file.read_text(encoding="utf-8")).items())
    own = {f"{group}.{key}": text for group, texts in groups for key, text in texts.items()}
    from postfach.rendering.translations.translator import built_in

    own |= {key: text for key, text in built_in(language).items() if key.startswith("spam_reason.")}
    return own | {f"refusal.{key}": texts[language] for key, texts in refusals.catalogue().items()}
