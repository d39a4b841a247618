"""The catalogue that words each refusal, for the admin and for the command line."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def catalogue() -> dict[str, dict[str, str]]:
    """Each refusal's texts by its key, and then by `en`, `de` or `cli`."""
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def for_command_line(key: str) -> str:
    texts = catalogue()[key]
    return texts.get("cli", texts["en"])
