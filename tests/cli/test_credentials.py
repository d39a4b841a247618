"""Credentials from `aws login`."""

import hashlib
import json
import os
import subprocess

import pytest

from tests.harness.servers.dev import COMMAND
from tests.harness.stack.template import ROOT

SESSION = "arn:aws:iam::000000000000:user/operator"


@pytest.mark.slow
def test_a_profile_from_aws_login_reaches_aws(resources, tmp_path):
    token = {"accessKeyId": "local", "secretAccessKey": "local", "sessionToken": "local", "accountId": "000000000000"}
    cached = {"accessToken": token | {"expiresAt": "2099-01-01T00:00:00Z"}}
    cached |= dict.fromkeys(["refreshToken", "dpopKey", "clientId"], "local")
    (tmp_path / f"{hashlib.sha256(SESSION.encode()).hexdigest()}.json").write_text(json.dumps(cached))
    (tmp_path / "config").write_text(f"[default]\nlogin_session = {SESSION}\n")
    variables = {name: value for name, value in os.environ.items() if "ACCESS_KEY" not in name}
    variables |= {"AWS_CONFIG_FILE": str(tmp_path / "config"), "AWS_LOGIN_CACHE_DIRECTORY": str(tmp_path)}
    done = subprocess.run(
        [COMMAND, "stats", "system"], cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
    )
    assert done.stderr.startswith("There is no stack postfach-prod")


def test_awscrt_is_for_the_command_line_and_stays_out_of_the_layer():
    pinned = {name: (ROOT / "requirements" / f"{name}.txt").read_text() for name in ("runtime", "layer")}
    assert [name for name, text in pinned.items() if "awscrt==" in text] == ["runtime"]
