"""Runs the tests that reach a mutant's line, in a copy of the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from coverage import CoverageData

_PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:unraisableexception"]
# The other folders' tests are slow, or need a browser or a deployment.
_TESTS = ["tests/flows", "tests/functions", "tests/duties", "tests/domain", "tests/store", "tests/cli"]
_SECONDS = 900


def copy_checkout(to):
    for name in ("layers", "functions", "infra", "tests", "docs", "clients", "requirements", ".build/templates"):
        if Path(name).exists():
            shutil.copytree(name, Path(to, name), dirs_exist_ok=True)
    for name in ("pyproject.toml", "cdk.json"):
        shutil.copy2(name, to)


def _pytest(folder, *arguments, **options):
    environment = os.environ | {"PYTHONPATH": f"{folder}/layers/shared:{folder}"}
    return subprocess.run([*_PYTEST, *arguments], cwd=folder, env=environment, **options)


class Trials:
    """Begins by running the tests in the working folder, where they must pass, to learn which lines each reaches."""

    def __init__(self):
        measuring = ["--cov=layers/shared/postfach", "--cov=functions", "--cov-context=test", "--cov-report="]
        _pytest(Path.cwd(), "-n", "auto", *measuring, *_TESTS, check=True)
        self._coverage = CoverageData()
        self._coverage.read()
        # By the file of a mutant, the tests that have killed one there.
        self._killers = defaultdict(Counter)

    def kills(self, mutant):
        """Whether a test fails, or never ends, with the mutant in place."""
        if not (tests := self._tests_of(mutant)):
            return False
        with tempfile.TemporaryDirectory() as copy:
            copy_checkout(copy)
            Path(copy, mutant.path).write_text(mutant.source(), encoding="utf-8")
            try:
                run = _pytest(copy, "-x", *tests, capture_output=True, text=True, timeout=_SECONDS)
            except subprocess.TimeoutExpired:
                return True
        self._killers[mutant.path].update(re.findall(r"^FAILED (\S+::\w+)", run.stdout, re.MULTILINE))
        return run.returncode != 0

    def _tests_of(self, mutant):
        """The tests that run the mutant's line, the likeliest to fail first."""
        by_line = {
            line: {re.split(r"[\[|]", context)[0] for context in contexts if context}
            for line, contexts in self._coverage.contexts_by_lineno(str(mutant.path.resolve())).items()
        }
        lines_run = Counter(test for tests in by_line.values() for test in tests)
        killers = self._killers[mutant.path]
        if reaching := by_line.get(mutant.line):
            return sorted(reaching, key=lambda test: (-killers[test], -lines_run[test], test))
        # A constant is run only when it is imported, and any test may depend on it. Those that import it go first.
        importing = rf"\b{mutant.path.parent.name}(\.| import .*\b){mutant.path.stem}\b"
        files = sorted(file for folder in _TESTS for file in Path(folder).rglob("test_*.py"))
        lines_in = Counter(test.partition("::")[0] for test in lines_run.elements())
        kills_in = Counter(test.partition("::")[0] for test in killers.elements())

        def rank(file):
            return (
                -kills_in[str(file)],
                not re.search(importing, file.read_text(encoding="utf-8")),
                -lines_in[str(file)],
            )

        return list(map(str, sorted(files, key=rank)))
