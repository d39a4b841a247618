"""Lists the mutants of the operations, the domain and the admin's guards."""

import difflib
import re
from pathlib import Path
from typing import NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.operators.operator import Operator

from tests.mutants import operators

SOURCES = [
    *sorted(Path("layers/shared/postfach/operations").rglob("*.py")),
    *sorted(Path("layers/shared/postfach/domain").rglob("*.py")),
    *(Path(f"functions/admin/{name}.py") for name in ("routes", "router", "admin_request", "sessions")),
]
_NAMES_A_CHECK = re.compile(r"actor\.(may|sees|is_system_admin|grants|scopes_with)|may_change|\.(covers|overlaps)\(")


class Mutant(NamedTuple):
    path: Path
    line: int
    operator: Operator
    occurrence: int
    is_guard: bool

    def source(self):
        return mutate_code(self.path.read_text(encoding="utf-8"), self.operator, self.occurrence)

    def describe(self):
        lines = difflib.ndiff(self.path.read_text(encoding="utf-8").splitlines(), self.source().splitlines())
        return "\n".join([f"{self.path}:{self.line}", *(line for line in lines if line[0] in "+-")])


def every():
    for path in SOURCES:
        source = path.read_text(encoding="utf-8")
        nodes, lines = list(ast_nodes(get_ast(source))), source.splitlines()
        for operator in [*operators.OPEN_A_CHECK, *operators.LOGIC, *operators.OTHERS]:
            starts = (line for node in nodes for (line, _), _ in operator.mutation_positions(node))
            for occurrence, line in enumerate(starts):
                is_logic = operator in operators.LOGIC and bool(_NAMES_A_CHECK.search(lines[line - 1]))
                is_guard = is_logic or operator in operators.OPEN_A_CHECK
                yield Mutant(path, line, operator, occurrence, is_guard)
