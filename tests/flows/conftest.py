import pytest

from tests.harness.deployment import Deployment


@pytest.fixture
def back_up(postfach, tmp_path):
    """Writes a backup, and gives the arguments that restore it."""
    recipient = postfach.cli("backup-key", tmp_path / "key")["recipient"]

    def write():
        postfach.cli("backup", tmp_path / "backup", "--recipient", recipient)
        return tmp_path / "backup", "--identity", tmp_path / "key"

    return write


@pytest.fixture
def empty(resources, ses):
    return lambda: Deployment(resources, ses, with_tenants=False)
