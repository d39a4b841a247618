"""Postfach as pip installs it: outside the checkout, with the newest releases that pyproject.toml allows.

The result depends on what has been published, so only `make test-install` runs this file.
"""

import shutil
import subprocess
import sys

import pytest

from tests.harness.servers.dev import COMMAND, Dev
from tests.harness.stack.template import ROOT


def run(*words, cwd):
    subprocess.run(list(map(str, words)), cwd=cwd, check=True)


def wheel(copy):
    run(COMMAND.parent / "uv", "build", "--wheel", "--python", sys.executable, cwd=copy)
    (built,) = (copy / "dist").glob("*.whl")
    return built


def git_url(copy):
    for words in ("init", "add .", "-c user.name=Test -c user.email=test@example.com commit -m All"):
        run("git", *words.split(), cwd=copy)
    return f"git+{copy.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installation_without_the_lock_files_takes_a_post_to_its_mail(tmp_path, package):
    copy, venv = tmp_path / "copy", tmp_path / "venv"
    for name in ("layers", "functions"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    run(sys.executable, "-m", "venv", venv, cwd=tmp_path)
    run(venv / "bin" / "pip", "install", package(copy), cwd=tmp_path)
    shutil.rmtree(copy)
    with Dev(tmp_path, command=venv / "bin" / "postfach") as dev:
        dev.submit("acme-contact", message="Installed")
        assert dev.mail_with("Installed").mailbox("From") == ("Acme", "post@agency.example.com")
        assert b".card" in dev.get("/admin/static/admin.css")
