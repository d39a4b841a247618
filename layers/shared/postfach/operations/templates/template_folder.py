"""A scope's own templates and translations as files: NAME.html, NAME.subject, NAME.txt, translations/LOCALE.toml."""

import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from postfach.domain import language
from postfach.domain.errors import PostfachError
from postfach.domain.mail.templates import RenderContext, Template
from postfach.operations.templates import editing
from postfach.operations.templates.editing import Change
from postfach.project.config_file import text_of
from postfach.rendering import lookup

ENDINGS = {"subject": ".subject", "html": ".html", "text": ".txt"}
_TRANSLATIONS = "translations"


def files(context: RenderContext) -> dict[str, str]:
    """The scope's own templates and translations as file contents, by path. A part that a template lacks is empty."""
    own, found = context.levels[0], dict[str, str]()
    for version in (version for version in context.versions if version.scope == own.scope):
        template = replace(version.template, subject=version.template.subject and version.template.subject + "\n")
        found |= {version.name + ending: getattr(template, part) for part, ending in ENDINGS.items()}
    for tag, texts in own.translations.items():
        lines = (f"{_quoted(key)} = {_quoted(text)}\n" for key, text in sorted(texts.items()))
        found[f"{_TRANSLATIONS}/{tag}.toml"] = "".join(lines)
    return found


def present(folder: Path) -> list[str]:
    """The paths of the files in the folder and its `translations`, without hidden files such as git's."""
    paths = (path.relative_to(folder) for path in [*folder.iterdir(), *folder.glob(f"{_TRANSLATIONS}/*")])
    return sorted(path.as_posix() for path in paths if not path.name.startswith(".") and path.name != _TRANSLATIONS)


def is_ours(name: str) -> bool:
    return Path(name).suffix in ([".toml"] if "/" in name else ENDINGS.values())


def read(folder: Path, context: RenderContext) -> Change:
    names = [name for name in present(folder) if is_ours(name)]
    change = Change(
        {stem: _template(folder, stem, context) for stem in (Path(name).stem for name in names if "/" not in name)}
    )
    for name in (name for name in names if "/" in name):
        try:
            tag = language.parse(Path(name).stem)
            if tag in change.texts:
                raise PostfachError(f"Another file holds {tag} too.")
            change.texts[tag] = _texts(tomllib.loads(text_of(folder / name)))
        except (PostfachError, tomllib.TOMLDecodeError, RecursionError) as error:
            raise PostfachError(f"{name}: {error}") from None
    return change


def _template(folder: Path, name: str, context: RenderContext) -> Template:
    """Reads a template from its files.

    As with `templates set`, a part without a file stays, but new HTML alone gets a text part derived from it.
    """
    editing.check_name(context.config.scope, name)
    paths = {part: folder / (name + ending) for part, ending in ENDINGS.items()}
    parts = {part: text_of(path) for part, path in paths.items() if path.exists()}
    base = next((candidate.template for candidate in lookup.candidates(context, name)), Template())
    subject = parts["subject"].rstrip("\n") if "subject" in parts else base.subject
    return Template(subject, parts.get("html", base.html), parts.get("text", "" if "html" in parts else base.text))


def _texts(table: dict[str, Any]) -> dict[str, str | None]:
    texts: dict[str, str | None] = {}
    for key, text in _flat(table, ""):
        if not isinstance(text, str):
            raise PostfachError(f"{key} must be a text in quotes.")
        if texts.setdefault(key, text) != text:
            raise PostfachError(f"{key} is given twice.")
    return texts


def _flat(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _quoted(text: str) -> str:
    # TOML's strings are JSON's, except that TOML needs DEL escaped.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
