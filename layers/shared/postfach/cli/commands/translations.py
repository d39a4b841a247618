"""The commands that set, reset and list translations."""

from typing import Annotated

import typer

from postfach.cli import arguments, output, remarks, target
from postfach.cli.arguments import ScopeText
from postfach.domain import language
from postfach.operations.guards import scopes
from postfach.operations.templates import translations

commands = typer.Typer()


@commands.command("set")
def set_translation(scope: ScopeText, locale: str, key: str, text: str) -> None:
    """Set one text. New keys and languages are allowed. A placeholder is written {name}. "" leaves it out."""
    actor, where, tag = target.connect(), arguments.scope(scope), language.parse(locale)
    keys = [one.key for one in translations.in_force(actor, where, tag)]
    noted = remarks.if_new("language", tag, translations.languages(actor, where)) + remarks.if_new("key", key, keys)
    translations.change(actor, where, tag, {key: text})
    noted += f" No template of {scope} uses it." * len(translations.unused(scopes.whole_context(actor, where), [key]))
    noted += remarks.hidden(translations.hidden_in(actor, where, tag).get(key, []))
    output.result({"scope": scope, "locale": locale, "key": key, "text": text}, f"Saved.{noted}")


@commands.command("reset")
def reset_translation(scope: ScopeText, locale: str, key: str) -> None:
    """Use the inherited text again."""
    translations.change(target.connect(), arguments.scope(scope), locale, {key: None})
    output.result(
        {"scope": scope, "locale": locale, "key": key}, f"{scope} has no text of its own for {key} in {locale}."
    )


@commands.command("list")
def list_translations(scope: ScopeText = "system", locale: Annotated[str | None, typer.Argument()] = None) -> None:
    """List the texts that a reader of a language gets; by default, every text of every language."""
    actor, where = target.connect(), arguments.scope(scope)
    tags = [locale] if locale else translations.languages(actor, where)
    found = dict.fromkeys(one for tag in tags for one in translations.in_force(actor, where, tag))
    output.rows(found, "key", "language", "level", "text", empty="")
