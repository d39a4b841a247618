"""Real PHP and Ruby clients against a real `postfach dev`.

No file here is named `test_…`, so that only `make test-clients` runs them, and `make test` needs no PHP.
"""

import getpass
import subprocess

import pytest

from tests.clients.running import WordPress
from tests.harness.servers.dev import Dev, eventually
from tests.harness.servers.receiver import Receiver

CONFIG = """
[tenants.a]
notify = ["office@example.com"]
[tenants.a.sites.s]
sender_domains = ["shop.example.com"]
[tenants.a.sites.s.forms.contact]
uploads = true
captcha = true
"""


@pytest.fixture(scope="session")
def dev(tmp_path_factory):
    with Dev(tmp_path_factory.mktemp("dev"), CONFIG) as running:
        running.key = running.cli("api-keys", "create", "a/s")["key"]
        yield running


@pytest.fixture
def settings(dev):
    return {"POSTFACH_URL": dev.url, "POSTFACH_KEY": dev.key, "POSTFACH_FROM": "Bäckerei <post@shop.example.com>"}


@pytest.fixture
def scripted(settings):
    """A server that takes Postfach's place in the settings, and gives the answers that a test lists."""
    with Receiver() as receiver:
        settings["POSTFACH_URL"] = f"http://127.0.0.1:{receiver.server_port}"
        yield receiver


@pytest.fixture(scope="session")
def installed_wordpress(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wp")
    socket = folder / "socket"
    (folder / "data" / "wordpress").mkdir(parents=True)
    # Without grant tables MariaDB needs no installation. Its only door is a socket in a folder of this user's.
    options = ["--no-defaults", "--skip-networking", "--skip-grant-tables", f"--user={getpass.getuser()}"]
    places = [f"--datadir={folder}/data", f"--socket={socket}", f"--log-error={folder}/mariadb.log"]
    with subprocess.Popen(["/usr/sbin/mariadbd", *options, *places]) as database:
        try:
            eventually(lambda: socket.exists() or database.poll() is not None)
            assert database.poll() is None, (folder / "mariadb.log").read_text()
            site = WordPress(folder, socket)
            site.install()
            yield site
        finally:
            database.terminate()


@pytest.fixture
def wordpress(installed_wordpress, settings):
    """Runs PHP in one request of a WordPress that has the plugin."""
    return lambda code, **constants: installed_wordpress.run(code, settings | constants)
