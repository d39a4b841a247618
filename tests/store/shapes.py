"""Describes what each kind of record stores. `python -m tests.store.shapes` adds a new version to `shapes.json`."""

import importlib
import json
import pkgutil
from pathlib import Path

from msgspec import inspect

from postfach import domain
from postfach.domain.jobs.job import Job
from postfach.domain.mail.mail import Mail
from postfach.domain.values import Record
from postfach.domain.webhooks.call import Call

FILE = Path(__file__).with_name("shapes.json")


def kinds():
    for module in pkgutil.walk_packages(domain.__path__, f"{domain.__name__}."):
        importlib.import_module(module.name)
    own = [kind for kind in Record.__subclasses__() if kind.__module__.startswith(domain.__name__)]
    return {kind.__name__: Job[Mail | Call] if kind is Job else kind for kind in own}


def shape(kind):
    return list(_lines(inspect.type_info(kind), ""))


def _lines(described, path):
    match described:
        case inspect.StructType():
            path += f"<{described.tag}>" if described.tag else ""
            for field in described.fields:
                if field.name not in Record.__struct_fields__:
                    yield from _lines(field.type, f"{path}.{field.encode_name}")
        case inspect.UnionType():
            for member in described.types:
                yield from _lines(member, path)
        case inspect.VarTupleType() | inspect.ListType():
            yield from _lines(described.item_type, f"{path}[]")
        case inspect.DictType():
            yield from _lines(described.key_type, f"{path}{{key}}")
            yield from _lines(described.value_type, f"{path}{{value}}")
        case inspect.EnumType():
            yield f"{path}: {'|'.join(described.cls)}"
        case inspect.LiteralType():
            yield f"{path}: {'|'.join(described.values)}"
        case _:
            yield f"{path}: {type(described).__name__.removesuffix('Type').lower().replace('custom', 'str')}"


def recorded():
    return json.loads(FILE.read_text()) if FILE.exists() else {}


if __name__ == "__main__":
    present = {f"{name} {kind.VERSION}": ", ".join(shape(kind)) for name, kind in kinds().items()}
    FILE.write_text(json.dumps(present | recorded(), indent=1, sort_keys=True) + "\n")
