"""Lets the example configuration synthesise, so that a fresh clone can be checked, but keeps it from deploying."""

import aws_cdk as cdk

from postfach.domain.tenancy.config import DEFAULT_STAGE, Stage
from postfach.project import config_file

_SENTENCE = (
    "These are the example's addresses. Run `postfach init` and put your own sender and alert_email in postfach.toml."
)


def refuse_examples(stack: cdk.Stack, stage: Stage) -> None:
    example = config_file.read(config_file.EXAMPLE).stages[DEFAULT_STAGE]
    if stage.sender == example.sender or stage.alert_email == example.alert_email:
        # An app cannot tell `cdk synth` from `cdk deploy`. CloudFormation checks a rule before it creates anything.
        never = cdk.Fn.condition_equals(cdk.Aws.REGION, "nowhere")
        cdk.CfnRule(stack, "OwnAddresses").add_assertion(never, _SENTENCE)
        cdk.Annotations.of(stack).add_warning_v2("postfach:example", _SENTENCE)
