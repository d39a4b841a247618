"""Writes stored tenants into the text of a `postfach.toml`, and keeps its stages, its comments and their order."""

from collections.abc import Iterable
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from postfach.domain.errors import PostfachError
from postfach.domain.tenancy import config, edits
from postfach.domain.tenancy.settings import Declaration


def with_tenants(text: str, declarations: list[Declaration], stage: str, latest_edit: str) -> str:
    """The config file's text, updated with these declarations. A scope that only the file has stays as it is."""
    before, document = config.parse(text), tomlkit.parse(text.replace("\r\n", "\n"))
    filed = {one.scope: one.values for one in before.declarations}
    for declared in declarations:
        changed = edits.differences(filed.get(declared.scope, {}), declared.values)
        if changed or declared.scope not in filed:
            table = _table(document, declared.scope.names)
            for key, (_, value) in changed.items():
                if value is None:
                    del table[key]
                else:
                    table[key] = _item(value)
    if latest_edit:
        note = tomlkit.table().comment("The admin's latest change that this file holds. `postfach pull` writes it.")
        document.setdefault("pulled", note)[stage] = latest_edit
    written = tomlkit.dumps(document)
    after, wanted = config.parse(written), filed | {one.scope: one.values for one in declarations}
    if after.stages != before.stages or {one.scope: one.values for one in after.declarations} != wanted:
        raise PostfachError("Its tables are laid out in a way that cannot be changed safely. Pull into a new file.")
    return written.replace("\n", "\r\n") if "\r\n" in text else written


def _table(document: Any, names: Iterable[str]) -> Any:
    table = document
    for level, name in zip(("tenants", "sites", "forms"), names, strict=False):
        for key in (level, name):
            if key not in table:
                is_inline = isinstance(table, InlineTable)
                table[key] = tomlkit.inline_table() if is_inline else tomlkit.table(is_super_table=key == level)
            table = table[key]
    return table


def _item(value: Any) -> Any:
    """A value for the file. Routes become inline tables, one on each line."""
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return value
    rows = tomlkit.array()
    for route in value:
        row = tomlkit.inline_table()
        row.update(route)
        rows.append(row)
    return rows.multiline(True)
