"""A large import, and the export of the client who then has it, each as a command in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.bench import sample

_ROWS = 50_000
_MEASURED = """
import json, sys, time
from botocore.client import BaseClient
from postfach.cli import main, target
from postfach.foundation.topology import Environment
import os
calls, call = [], BaseClient._make_api_call
BaseClient._make_api_call = lambda *given: calls.append(None) or call(*given)
target._deployed = lambda _: Environment.from_variables(os.environ)
try:
    main.main()
except SystemExit as ending:
    assert not ending.code, ending.code
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([len(calls), peak // 1024, time.process_time()]))
"""


def command(postfach, *words):
    """Gives a command's round trips, peak megabytes and seconds of CPU."""
    variables = os.environ | postfach.environment.variables()
    done = subprocess.run([sys.executable, "-c", _MEASURED, *words], env=variables, capture_output=True, check=False)
    assert not done.returncode, done.stderr
    trips, megabytes, seconds = json.loads(done.stdout.splitlines()[-1])
    return f"{trips:,} trips, {megabytes} MB, {seconds:.0f} s"


def import_and_export(postfach):
    now = datetime.now(UTC)
    with tempfile.TemporaryDirectory() as folder:
        file, archive = Path(folder) / "export.csv", Path(folder) / "acme.zip"
        for rows in (_ROWS // 50, _ROWS):
            lines = (
                f'{now - timedelta(minutes=n):%d.%m.%Y %H:%M};Jörg;person{n}@example.org;"{sample.MESSAGE}"\n'
                for n in range(rows)
            )
            file.write_text("Datum;name;email;message\n" + "".join(lines), encoding="utf-8")
            imported = command(postfach, "submissions", "import", "acme/www/contact", file)
            yield f"Import of {rows:,} rows", imported, "at most 3,000 trips and 200 MB" * (rows == _ROWS)
            yield f"Export of a client with {rows:,}", command(postfach, "tenants", "export", "acme", archive), ""
