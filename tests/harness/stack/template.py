"""The synthesised template, and what its roles allow. The emulator enforces no IAM, so the tests do."""

import hashlib
import json
import os
import tempfile
from functools import cache
from pathlib import Path

from postfach.domain.address import Address
from postfach.domain.tenancy.config import Stage
from postfach.foundation import topology

ROOT = Path(__file__).parents[3]
_ACTIONS = {
    "sqs:SendMessageBatch": ["sqs:SendMessage"],
    # The SDK borrows this operation to sign a browser's upload.
    "s3:CreateBucket": ["s3:PutObject"],
    "dynamodb:ExecuteStatement": ["dynamodb:PartiQLSelect"],
    "s3:CopyObject": ["s3:GetObject", "s3:PutObject"],
    "s3:DeleteObjects": ["s3:DeleteObject"],
    "s3:ListObjectsV2": ["s3:ListBucket"],
    "sesv2:SendEmail": ["ses:SendEmail", "ses:SendRawEmail"],
    "lambda:Invoke": ["lambda:InvokeFunction"],
}
_VARIABLES = {
    "TableName": "table",
    "QueueUrl": None,
    "TopicArn": "alert_topic",
    "Bucket": "bucket",
    "SecretId": "secret",
}


@cache
def synthesised(sender="post@example.org", layer="", **settings):
    """Kept on disk until something changes that it is made from, as starting the CDK takes seconds."""
    domain = ROOT / "layers" / "shared" / "postfach"
    sources = [*sorted((ROOT / "infra").glob("*.py")), ROOT / "cdk.json", ROOT / "requirements" / "dev.txt"]
    sources += [Path(__file__), domain / "foundation" / "topology.py", domain / "domain" / "tenancy" / "config.py"]
    recipe = hashlib.sha256(b"".join([*map(Path.read_bytes, sources), repr((sender, layer, settings)).encode()]))
    kept = ROOT / ".build" / "templates" / f"{recipe.hexdigest()}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        partial = kept.with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps(_synthesise(sender, layer, settings)))
        partial.replace(kept)
    return json.loads(kept.read_text())


def _synthesise(sender, layer, settings):
    """Fails on any finding of cdk-nag."""
    import aws_cdk as cdk
    from cdk_nag import AwsSolutionsChecks

    from infra.bundles import Bundles
    from infra.stack import PostfachStack

    with tempfile.TemporaryDirectory() as name:
        code = Path(name) / "code"
        for function in (*topology.FUNCTIONS, topology.INBOUND):
            (code / function.name).mkdir(parents=True)
        (code / "layer").mkdir()
        (code / "layer" / "content").write_text(layer)
        app = cdk.App(outdir=f"{name}/out", context=json.loads((ROOT / "cdk.json").read_text())["context"])
        stage = Stage("eu-central-1", Address(sender), Address("ops@example.org"), **settings)
        stack = PostfachStack(app, "prod", stage, Bundles(code / "layer", code))
        cdk.Validations.of(app).add_plugins(AwsSolutionsChecks(app))
        return app.synth().get_stack_by_name(stack.stack_name).template


def resources(template, kind):
    return {
        name: one.get("Properties", {}) for name, one in template["Resources"].items() if one["Type"] == f"AWS::{kind}"
    }


def function_named(template, name):
    functions = resources(template, "Lambda::Function").items()
    return next((key, one) for key, one in functions if one["FunctionName"] == f"postfach-prod-{name}")


def alias_of(template, name):
    function = {"Ref": function_named(template, name)[0]}
    return next(
        (key, one) for key, one in resources(template, "Lambda::Alias").items() if one["FunctionName"] == function
    )


def grants(template, name):
    """Each action of the function's role, with each of its resources as JSON, followed by its condition."""
    role = {"Ref": function_named(template, name)[1]["Role"]["Fn::GetAtt"][0]}
    policies = [policy for policy in resources(template, "IAM::Policy").values() if role in policy["Roles"]]
    statements = [statement for policy in policies for statement in policy["PolicyDocument"]["Statement"]]
    return [
        (action, json.dumps(resource) + (json.dumps(statement["Condition"]) if "Condition" in statement else ""))
        for statement in statements
        for action in _listed(statement["Action"])
        for resource in _listed(statement["Resource"])
    ]


def denied(call, environment):
    """The actions of a recorded call that the role of its function does not allow."""
    template = _having(call.function, bool(environment.smtp_secret))
    allowed, marks = _grants(call.function, bool(environment.smtp_secret)), _marks(call, environment, template)

    def fits(resource):
        if topology.UNCLAIMED_PREFIX in resource:
            return call.parameters.get("Key", "").startswith(topology.UNCLAIMED_PREFIX)
        if topology.INCOMING_PREFIX in resource:
            return call.parameters.get("Key", "").startswith(topology.INCOMING_PREFIX)
        if "LeadingKeys" in resource:
            partition = call.parameters.get("ExpressionAttributeValues", {}).get(":0", {}).get("S")
            return "IndexName" not in call.parameters and f'["{partition}"]' in resource
        return all(mark in resource for mark in marks) and ("/index/" in resource) == ("IndexName" in call.parameters)

    return [action for action in _actions(call) if not any(action == one and fits(where) for one, where in allowed)]


def _having(function, smtp):
    if function == topology.INBOUND.name:
        return synthesised(reply_domain="replies.example.org")
    return synthesised(**({"smtp_secret": "smtp-login"} if smtp else {}))


@cache
def _grants(function, smtp):
    return grants(_having(function, smtp), function)


def _actions(call):
    if call.operation == "TransactWriteItems":
        return {f"dynamodb:{kind}Item" for item in call.parameters["TransactItems"] for kind in item}
    name = f"{call.service}:{call.operation}"
    return _ACTIONS.get(name, [name.replace("sesv2:", "ses:")])


def _marks(call, environment, template):
    """What the resource of a fitting statement must name."""
    variables = function_named(template, call.function)[1]["Environment"]["Variables"]
    parameters = {"TableName": environment.table} if call.service == "dynamodb" else call.parameters
    marks = [f"/index/{call.parameters['IndexName']}"] if "IndexName" in call.parameters else []
    for key in parameters.keys() & _VARIABLES:
        setting = _VARIABLES[key] or {environment.queue: "queue", environment.call_queue: "call_queue"}.get(
            parameters[key], "express_queue"
        )
        is_smtp = parameters[key] == environment.smtp_secret
        marks.append("smtp-login" if is_smtp else variables[f"POSTFACH_{setting.upper()}"]["Ref"])
    if call.service == "lambda":
        marks.append(f'-{call.function}:{call.parameters.get("Qualifier", "$LATEST")}"')
    return marks + (["/*"] if call.service == "s3" and call.parameters.keys() & {"Key", "Delete"} else [])


def _listed(value):
    return value if isinstance(value, list) else [value]
