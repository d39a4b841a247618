"""Where a browser is told to upload. Signing needs no request."""

import pytest
from botocore.session import Session

from postfach.transport.aws import Clients
from postfach.transport.bucket import Bucket


@pytest.mark.parametrize("region", ["us-east-1", "eu-central-1"])
def test_uploads_go_to_the_regional_host_that_the_stacks_output_names(region):
    session = Session()
    session.set_credentials("dummy", "dummy")
    session.set_config_variable("region", region)
    session.set_config_variable("ignore_configured_endpoint_urls", True)
    form = Bucket(Clients(session), "files").upload_form("grant", 0, 1, "checksum")
    assert form["url"] == f"https://files.s3.{region}.amazonaws.com/"
