"""The faults that are planted: cosmic-ray's own, and those that open a check of a role or a scope."""

import re

import parso
from cosmic_ray import plugins
from cosmic_ray.operators.operator import Operator

# cosmic-ray puts every operator in place of every other. These are the ones that a person would write by mistake.
_OF_LOGIC = "AddNot|Delete_Not|Replace(And|Or)With"
_OF_VALUES = (
    "Replace(True|False|Break|Continue)With|NumberReplacer|ExceptionReplacer|ZeroIteration"
    "|_(Eq_NotEq|NotEq_Eq|Lt_LtE|LtE_Lt|Gt_GtE|GtE_Gt|Is_IsNot|IsNot_Is|Add_Sub|Sub_Add)$"
)


def _built_in(pattern):
    return [plugins.get_operator(name)() for name in sorted(plugins.operator_names()) if re.search(pattern, name)]


class Rewrite(Operator):
    """Replaces each name or call whose source matches a pattern."""

    def __init__(self, pattern, replacement):
        self._pattern, self._replacement = re.compile(pattern, re.DOTALL), replacement

    def mutation_positions(self, node):
        if node.type in ("name", "atom_expr") and self._pattern.fullmatch(node.get_code(include_prefix=False)):
            yield node.start_pos, node.end_pos

    def mutate(self, node, index):
        source = self._pattern.fullmatch(node.get_code(include_prefix=False)).expand(self._replacement)
        return parso.parse(node.get_first_leaf().prefix + source)

    @classmethod
    def examples(cls):
        return ()


_CHECK = r"require|require_system_admin|may\w*|sees|covers|overlaps|is_met|is_shown_to|is_own_post"
OPEN_A_CHECK = [
    Rewrite(rf"[\w.]+\.(?:(?:{_CHECK})\(.*\)|is_system_admin)", r"(True or \g<0>)"),
    Rewrite(r"scopes\.enter\(actor, [\w.]+, (.*)", r"scopes.existing(\1"),
    Rewrite(r"Role\.ADMIN", "Role.INBOX"),
    Rewrite(r"Role\.(INBOX|DESIGNER)", "Role.EDITOR"),
    Rewrite(r"Role\.EDITOR", "Role.INBOX"),
    Rewrite("_SYSTEM_ADMIN", "_ADMIN"),
    Rewrite("_ADMIN|_DESIGNER|_EDITOR|_INBOX|_ANY_SYSTEM_ROLE", "_ANY_ROLE"),
]
LOGIC = [*_built_in(_OF_LOGIC), Rewrite("all", "any"), Rewrite("any", "all")]
OTHERS = _built_in(_OF_VALUES)
