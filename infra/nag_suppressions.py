"""Where the stack knowingly departs from a rule of cdk-nag, or of the CDK's own check of the template."""

import aws_cdk as cdk
from constructs import IConstruct


def accept(construct: IConstruct, rule: str, reason: str, prefix: str = "AwsSolutions-") -> None:
    cdk.Validations.of(construct).acknowledge(cdk.Acknowledgment(id=prefix + rule, reason=reason))
