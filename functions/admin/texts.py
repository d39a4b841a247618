"""The texts of the admin's interface, in English and German."""

import tomllib
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "de")


@cache
def of(language: str) -> dict[str, str]:
    groups = tomllib.loads((Path(__file__).parent / "texts" / f"{language}.toml").read_text(encoding="utf-8"))
    return {f"{group}.{key}": text for group, texts in groups.items() for key, text in texts.items()}
