"""The commands that show, edit, preview and restore templates."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from msgspec.structs import asdict

from postfach.cli import arguments, output, remarks, target
from postfach.cli.arguments import ScopeText
from postfach.cli.commands import template_sync
from postfach.domain.errors import PostfachError
from postfach.domain.mail.templates import Template
from postfach.domain.tenancy.scope import Scope
from postfach.operations.templates import templates
from postfach.project.config_file import text_of

commands = typer.Typer()

commands.command()(template_sync.pull)
commands.command()(template_sync.push)

Subject = Annotated[str | None, typer.Option(metavar="TEXT")]
Source = Annotated[Path | None, typer.Option(metavar="FILE")]


@commands.command("set")
def set_template(
    scope: ScopeText, name: str, subject: Subject = None, html: Source = None, text: Source = None
) -> None:
    """Save a new version. A part that is left out stays, but new HTML alone gets a text part derived from it."""
    if subject is None and not (html or text):
        raise PostfachError("Give at least one of --subject, --html and --text.")
    actor, where = target.connect(), arguments.scope(scope)
    known = [origin.name for origin in templates.origins(actor, where)]
    draft = _draft(templates.current(actor, where, name).template, subject, html, text)
    saved = templates.save(actor, where, name, draft)
    _saved(
        where,
        name,
        *saved,
        remarks.if_new("custom template", name, known) + remarks.hidden(templates.hidden_in(actor, where, name)),
    )


@commands.command("reset")
def reset_template(scope: ScopeText, name: str) -> None:
    """Use the inherited template again."""
    origin = templates.reset(target.connect(), arguments.scope(scope), name)
    sentence = (
        f"{scope} uses the {origin.level} template {name}."
        if origin
        else f"{scope} has no template {name} any more. `restore` brings it back."
    )
    output.result({"name": name, "level": origin and origin.level}, sentence)


@commands.command("list")
def list_templates(scope: ScopeText = "system") -> None:
    """List each template, and the level that it comes from."""
    output.rows(
        templates.origins(target.connect(), arguments.scope(scope)), "name", "level", "number", "custom", empty=""
    )


@commands.command()
def show(scope: ScopeText, name: str) -> None:
    """Show a template's source in force, and its variables."""
    found = templates.existing(target.connect(), arguments.scope(scope), name)
    level, parts = found.origin and found.origin.level, asdict(found.template)
    sections = [f"--- {part}\n{source.rstrip()}" for part, source in parts.items() if source]
    sentence = "\n\n".join([f"From: {level}\nVariables: {', '.join(found.variables)}", *sections])
    output.result({"name": name, "level": level, "variables": found.variables, **parts}, sentence)


@commands.command()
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
    """Render a template with sample data. With --subject, --html or --text, render that draft."""
    actor, where = target.connect(), arguments.scope(scope)
    found = (templates.current if html else templates.existing)(actor, where, name)
    rendered = templates.preview(actor, where, name, _draft(found.template, subject, html, text), locale, _data(data))
    if out:
        out.write_text(rendered.html, encoding="utf-8")
    output.result(rendered, f"Subject: {rendered.subject}\n\n{rendered.text.rstrip()}")


@commands.command()
def history(scope: ScopeText, name: str) -> None:
    """List a template's versions in this scope, newest first."""
    versions = templates.history(target.connect(), arguments.scope(scope), name)
    shown = [
        {"number": one.number, "saved_at": one.saved_at, "author": one.author, **asdict(one.template)}
        | ({"number": "reset"} if one.is_reset else {})
        for one in versions
        if not (one.is_reset and output.wants_json())
    ]
    output.rows(shown, "number", "saved_at", "author", "subject", empty=f"{name} was never saved in {scope}.")


@commands.command()
def restore(scope: ScopeText, name: str, number: int) -> None:
    """Save an earlier version as the newest."""
    _saved(arguments.scope(scope), name, *templates.restore(target.connect(), arguments.scope(scope), name, number))


def _draft(base: Template, subject: str | None, html: Path | None, text: Path | None) -> Template:
    """The template with the given parts replaced. New HTML drops the old text part, which would no longer match."""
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
        raise PostfachError(f"{file} is not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise PostfachError(f"{file} must hold a JSON object.")
    return data


def _saved(scope: Scope, name: str, number: int, changed: bool, noted: str = "") -> None:
    told = (
        f"Saved {name} as version {number} of {scope}." if changed else f"Nothing has changed since version {number}."
    )
    output.result({"scope": scope, "name": name, "number": number}, told + noted)
