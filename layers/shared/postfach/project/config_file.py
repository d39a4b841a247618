"""Finds and reads `postfach.toml`, and the other text files that a user brings."""

from pathlib import Path

from postfach.domain.errors import PostfachError
from postfach.domain.tenancy import config
from postfach.domain.tenancy.config import Config

DEFAULT = Path("postfach.toml")
EXAMPLE = Path(__file__).parent / "example.toml"


def own_or_example() -> Path:
    return DEFAULT if DEFAULT.exists() else EXAMPLE


def read(path: Path) -> Config:
    try:
        text = text_of(path)
    except FileNotFoundError:
        raise PostfachError(f"There is no {path}. `postfach init` writes one.") from None
    try:
        return config.parse(text)
    except PostfachError as error:
        raise PostfachError(f"{path}: {error}") from None


def text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise PostfachError(f"{path} is not UTF-8 text.") from None
