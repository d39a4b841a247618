"""Builds the layer and each function's code, without Docker."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from functions.admin import texts, view_loader
from infra import slim_botocore
from postfach.domain.errors import PostfachError
from postfach.domain.values import Value
from postfach.foundation import topology

PYTHON = "3.13"
_ROOT = Path(__file__).parents[1]
_REQUIREMENTS = _ROOT / "requirements" / "layer.txt"
# The platform is not manylinux2014, for which old releases would silently be picked.
_LAMBDA = ("--python-version", PYTHON, "--python-platform", "aarch64-manylinux_2_28")
_NOT_DEPLOYED = shutil.ignore_patterns("__pycache__", "cli", "local", "importing", "project")


class Bundles(Value):
    layer: Path
    # Holds a folder for each function.
    functions: Path


def build(for_this_machine: bool = False, folder: Path = _ROOT / ".build") -> Bundles:
    """Builds the bundles for Lambda, or with `for_this_machine` for an emulator, which uses this interpreter."""
    folder = folder / ("host" if for_this_machine else "lambda")
    python = sys.executable if for_this_machine else _runtime_python()
    bundles = Bundles(folder / "layer", folder / "functions")
    _libraries(bundles.layer / "python", () if for_this_machine else _LAMBDA, python)
    _copy(_ROOT / "layers" / "shared" / "postfach", bundles.layer / "python" / "postfach")
    for function in (*topology.FUNCTIONS, topology.INBOUND):
        package = bundles.functions / function.name / "functions"
        _copy(_ROOT / "functions" / function.name, package / function.name)
        shutil.copy(_ROOT / "functions" / "__init__.py", package)
        if function is topology.ADMIN:
            view_loader.build(package / function.name)
            texts.build(package / function.name)
        _compile(package, python, "/var/task/functions")
    _compile(bundles.layer / "python" / "postfach", python, "/opt/python/postfach")
    return bundles


def _libraries(target: Path, platform: tuple[str, ...], python: str) -> None:
    """Installs the layer's libraries. An earlier install is kept until the pinned versions or the build code change."""
    ingredients = [Path(file).read_bytes() for file in (str(_REQUIREMENTS), __file__, slim_botocore.__file__)]
    recipe = hashlib.sha256(b"".join([*ingredients, python.encode()])).hexdigest()
    stamp = target.parents[1] / "recipe"
    if stamp.exists() and stamp.read_text() == recipe:
        return
    shutil.rmtree(target, ignore_errors=True)
    pinned = ("--require-hashes", "--only-binary", ":all:", "-r", str(_REQUIREMENTS))
    _uv(
        "pip",
        "install",
        "--quiet",
        "--link-mode",
        "copy",
        "--python",
        sys.executable,
        "--target",
        str(target),
        *pinned,
        *platform,
    )
    shutil.rmtree(target / "bin")
    slim_botocore.slim(target / "botocore" / "data")
    _compile(target, python, "/opt/python")
    stamp.write_text(recipe)


def _copy(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, ignore=_NOT_DEPLOYED)


def _compile(folder: Path, python: str, deployed_at: str) -> None:
    # CDK dates every file 1980, which voids bytecode that is checked against its source's date.
    options = ("-q", "-f", "-j", "0", "--invalidation-mode", "unchecked-hash", "-s", str(folder), "-p", deployed_at)
    subprocess.run([python, "-m", "compileall", *options, str(folder)], check=True)


def _runtime_python() -> str:
    """The path of a Python of Lambda's minor version, which uv fetches if the machine has none.

    Bytecode is valid only for the minor version that wrote it.
    """
    asked = ("run", "--quiet", "--no-project", "--python", PYTHON, "python", "-c", "import sys; print(sys.executable)")
    return _uv(*asked)


def _uv(*arguments: str) -> str:
    # pyenv hides the versions that are not selected.
    variables = os.environ | {"PYENV_VERSION": PYTHON}
    uv = Path(sys.executable).parent / "uv"
    done = subprocess.run([uv, *arguments], env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        raise PostfachError(f"The layer could not be built; it needs Python {PYTHON} and PyPI. {done.stderr.strip()}")
    return done.stdout.strip()
