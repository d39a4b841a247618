"""Debian's Firefox, without a driver."""

import contextlib
import json
import shutil
import subprocess

import pytest

# Whatever it asks of other hosts goes to a proxy on loopback that is not there.
_PREFERENCES = {
    "network.proxy.type": 1,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    **{f"network.proxy.{kind}": "127.0.0.1" for kind in ("http", "ssl")},
    **{f"network.proxy.{kind}_port": 1 for kind in ("http", "ssl")},
    "network.trr.mode": 5,
    "network.connectivity-service.enabled": False,
    "network.captive-portal-service.enabled": False,
}


@contextlib.contextmanager
def showing(url, profile):
    program = shutil.which("firefox-esr") or pytest.skip("It needs Debian's package firefox-esr.")
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    with subprocess.Popen([program, "--headless", "--no-remote", "--profile", profile, url]) as process:
        try:
            yield
        finally:
            process.terminate()
