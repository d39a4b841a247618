"""An installation without the lock files takes no release that may break Postfach."""

import re
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.harness.stack.template import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
RUNTIME = [Requirement(line) for line in PYPROJECT["project"]["dependencies"]]
# Data without an interface, whose newest release is always the right one.
UNBOUNDED = {"tzdata"}


def test_every_dependency_has_an_upper_bound():
    groups = [PYPROJECT["build-system"]["requires"], *PYPROJECT["dependency-groups"].values()]
    declared = RUNTIME + [Requirement(line) for group in groups for line in group]
    bounded = {one.name for one in declared if any(clause.operator in ("<", "==") for clause in one.specifier)}
    assert {one.name for one in declared} - bounded == UNBOUNDED


def test_every_package_that_the_code_imports_is_a_dependency():
    sources = [*(ROOT / "layers").rglob("*.py"), *(ROOT / "functions").rglob("*.py")]
    code = "\n".join(file.read_text(encoding="utf-8") for file in sources)
    modules, packages = set(re.findall(r"(?m)^ *(?:from|import) (\w+)", code)), packages_distributions()
    imported = {canonicalize_name(package) for module in modules for package in packages.get(module, ())}
    needed = {package for package in imported if package != "postfach" and not package.startswith("types-")}
    assert needed - {one.name for one in RUNTIME} == set()
