"""Templates and translations."""

import difflib
import json
from pathlib import Path
from typing import Annotated, Any

import typer
from msgspec.structs import asdict

from postfach.cli import arguments, output, target, template_sync
from postfach.cli.arguments import ScopeText
from postfach.config_file import text_of
from postfach.domain import language
from postfach.domain.errors import Invalid
from postfach.domain.scope import Scope
from postfach.domain.templates import Template
from postfach.operations import scopes, templates, translations

app, template_commands, translation_commands = (typer.Typer(no_args_is_help=True) for _ in range(3))
app.add_typer(template_commands, name="templates", help="What the mails look like.")
app.add_typer(translation_commands, name="translations", help="What the mails and pages say, by language.")

template_commands.command()(template_sync.pull)
template_commands.command()(template_sync.push)

Subject = Annotated[str | None, typer.Option(metavar="TEXT")]
Source = Annotated[Path | None, typer.Option(metavar="FILE")]


@template_commands.command("set")
def set_template(
    scope: ScopeText, name: str, subject: Subject = None, html: Source = None, text: Source = None
) -> None:
    """Save a new version. A part that is left out stays, but new HTML alone gets a text part derived from it."""
    if subject is None and not (html or text):
        raise Invalid("Give at least one of --subject, --html and --text.")
    actor, where = target.connect(), arguments.scope(scope)
    known = [origin.name for origin in templates.origins(actor, where)]
    draft = _draft(templates.current(actor, where, name).template, subject, html, text)
    saved = templates.save(actor, where, name, draft)
    _saved(
        where, name, *saved, _if_new("custom template", name, known) + _hidden(templates.hidden_in(actor, where, name))
    )


@template_commands.command("reset")
def reset_template(scope: ScopeText, name: str) -> None:
    """Use the inherited template again."""
    origin = templates.reset(target.connect(), arguments.scope(scope), name)
    sentence = (
        f"{scope} uses the {origin.level} template {name}."
        if origin
        else f"{scope} has no template {name} any more. `restore` brings it back."
    )
    output.result({"name": name, "level": origin and origin.level}, sentence)


@template_commands.command("list")
def list_templates(scope: ScopeText = "system") -> None:
    """Each template, and the level that it comes from."""
    output.rows(
        templates.origins(target.connect(), arguments.scope(scope)), "name", "level", "number", "custom", empty=""
    )


@template_commands.command()
def show(scope: ScopeText, name: str) -> None:
    """The source in force, and its variables."""
    found = templates.existing(target.connect(), arguments.scope(scope), name)
    level, parts = found.origin and found.origin.level, asdict(found.template)
    sections = [f"--- {part}\n{source.rstrip()}" for part, source in parts.items() if source]
    sentence = "\n\n".join([f"From: {level}\nVariables: {', '.join(found.variables)}", *sections])
    output.result({"name": name, "level": level, "variables": found.variables, **parts}, sentence)


@template_commands.command()
def preview(
    scope: ScopeText,
    name: str,
    locale: str | None = None,
    data: Annotated[Path | None, typer.Option(metavar="FILE", help="JSON that replaces sample data.")] = None,
    subject: Subject = None,
    html: Source = None,
    text: Source = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the HTML part here.")] = None,
) -> None:
    """Render it with sample data. With --subject, --html or --text, render that draft."""
    actor, where = target.connect(), arguments.scope(scope)
    found = (templates.current if html else templates.existing)(actor, where, name)
    rendered = templates.preview(actor, where, name, _draft(found.template, subject, html, text), locale, _data(data))
    if out:
        out.write_text(rendered.html, encoding="utf-8")
    output.result(rendered, f"Subject: {rendered.subject}\n\n{rendered.text.rstrip()}")


@template_commands.command()
def history(scope: ScopeText, name: str) -> None:
    """Its versions in this scope, newest first."""
    versions = templates.history(target.connect(), arguments.scope(scope), name)
    shown = [
        {"number": one.number, "saved_at": one.saved_at, "author": one.author, **asdict(one.template)}
        | ({"number": "reset"} if one.is_reset else {})
        for one in versions
        if not (one.is_reset and output.wants_json())
    ]
    output.rows(shown, "number", "saved_at", "author", "subject", empty=f"{name} was never saved in {scope}.")


@template_commands.command()
def restore(scope: ScopeText, name: str, number: int) -> None:
    """Save an earlier version as the newest."""
    _saved(arguments.scope(scope), name, *templates.restore(target.connect(), arguments.scope(scope), name, number))


@translation_commands.command("set")
def set_translation(scope: ScopeText, locale: str, key: str, text: str) -> None:
    """Set one text. New keys and languages are allowed. A placeholder is written {name}."""
    actor, where, tag = target.connect(), arguments.scope(scope), language.parse(locale)
    keys = [one.key for one in translations.in_force(actor, where, tag)]
    remarks = _if_new("language", tag, translations.languages(actor, where)) + _if_new("key", key, keys)
    translations.change(actor, where, tag, {key: text})
    remarks += f" No template of {scope} uses it." * len(translations.unused(scopes.whole_context(actor, where), [key]))
    remarks += _hidden(translations.hidden_in(actor, where, tag).get(key, []))
    output.result({"scope": scope, "locale": locale, "key": key, "text": text}, f"Saved.{remarks}")


@translation_commands.command("reset")
def reset_translation(scope: ScopeText, locale: str, key: str) -> None:
    """Use the inherited text again."""
    translations.change(target.connect(), arguments.scope(scope), locale, {key: None})
    output.result(
        {"scope": scope, "locale": locale, "key": key}, f"{scope} has no text of its own for {key} in {locale}."
    )


@translation_commands.command("list")
def list_translations(scope: ScopeText = "system", locale: Annotated[str | None, typer.Argument()] = None) -> None:
    """What a reader of that language gets; by default, every text of every language."""
    actor, where = target.connect(), arguments.scope(scope)
    tags = [locale] if locale else translations.languages(actor, where)
    found = dict.fromkeys(one for tag in tags for one in translations.in_force(actor, where, tag))
    output.rows(found, "key", "language", "level", "text", empty="")


def _draft(base: Template, subject: str | None, html: Path | None, text: Path | None) -> Template:
    """New HTML drops the old text part, which would no longer say the same."""
    old_text = "" if html else base.text
    return Template(
        base.subject if subject is None else subject,
        text_of(html) if html else base.html,
        text_of(text) if text else old_text,
    )


def _data(file: Path | None) -> dict[str, Any]:
    try:
        data = json.loads(text_of(file)) if file else {}
    except (json.JSONDecodeError, RecursionError) as error:
        raise Invalid(f"{file} is not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise Invalid(f"{file} must hold a JSON object.")
    return data


def _if_new(kind: str, name: str, known: list[str]) -> str:
    """A typo makes something new, which no mail uses."""
    hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, known, 1, 0.8))
    return "" if name in known else f" {name} is a new {kind}.{hint}"


def _hidden(inner: list[Scope]) -> str:
    return f" These keep a version of their own: {', '.join(inner)}." if inner else ""


def _saved(scope: Scope, name: str, number: int, changed: bool, remarks: str = "") -> None:
    told = (
        f"Saved {name} as version {number} of {scope}." if changed else f"Nothing has changed since version {number}."
    )
    output.result({"scope": scope, "name": name, "number": number}, told + remarks)
