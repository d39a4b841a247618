"""What `cdk` runs: one stack for the stage that `-c stage=NAME` names."""

import os
import sys
from urllib.parse import urlsplit

import aws_cdk as cdk
from cdk_nag import AwsSolutionsChecks

from infra import bundles
from infra.stack import PostfachStack
from postfach.domain.errors import PostfachError
from postfach.domain.tenancy.config import DEFAULT_STAGE
from postfach.project import config_file


def main() -> None:
    app = cdk.App()
    name = app.node.try_get_context("stage") or DEFAULT_STAGE
    file = config_file.own_or_example()
    stages = config_file.read(file).stages
    if name not in stages:
        raise PostfachError(f"{file.name} has no [stages.{name}]. It has: {', '.join(stages) or 'no stage at all'}.")
    emulated = urlsplit(os.environ.get("AWS_ENDPOINT_URL", "")).hostname in ("127.0.0.1", "localhost")
    PostfachStack(app, name, stages[name], bundles.build(for_this_machine=emulated), emulated)
    cdk.Validations.of(app).add_plugins(AwsSolutionsChecks(app))
    app.synth()


if __name__ == "__main__":
    try:
        main()
    except PostfachError as error:
        sys.exit(str(error))
