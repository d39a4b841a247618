"""The functions, each with its own role and log group. None reserves concurrency: a new account has none to spare."""

from collections.abc import Iterator, Mapping

from aws_cdk import Duration, RemovalPolicy, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct

from infra.bundles import Bundles
from infra.nag_suppressions import accept
from postfach.foundation.topology import ALIAS, CLEANUP, DISPATCHER, Environment, Function

LOG_RETENTION = logs.RetentionDays.ONE_MONTH
_RUNTIME = lambda_.Runtime.PYTHON_3_13
_ARCHITECTURE = lambda_.Architecture.ARM_64


class Functions(Construct):
    def __init__(
        self, scope: Construct, name: str, bundles: Bundles, environments: Mapping[Function, Environment]
    ) -> None:
        super().__init__(scope, name)
        self._bundles = bundles
        self._layer = lambda_.LayerVersion(
            self,
            "Layer",
            code=lambda_.Code.from_asset(str(bundles.layer)),
            compatible_runtimes=[_RUNTIME],
            compatible_architectures=[_ARCHITECTURE],
        )
        self._all = {function: self._function(function, environment) for function, environment in environments.items()}
        # CloudFormation updates a function's layer and its code in two steps. A version holds both, and
        # `recognizeLayerVersion` in cdk.json makes a new one when only the layer has changed.
        self._aliases = {function: deployed.add_alias(ALIAS) for function, deployed in self._all.items()}
        accept(self, "L1", "The layer's wheels and bytecode are built for this runtime, and the tests run on it.")

    def __getitem__(self, function: Function) -> lambda_.Function:
        return self._all[function]

    def __iter__(self) -> Iterator[Function]:
        return iter(self._all)

    def alias(self, function: Function) -> lambda_.Alias:
        """The function's alias, which every trigger must call, as it switches code and layer together."""
        return self._aliases[function]

    def _function(self, function: Function, environment: Environment) -> lambda_.Function:
        own = Construct(self, function.name)
        log = logs.LogGroup(own, "Log", retention=LOG_RETENTION, removal_policy=RemovalPolicy.DESTROY)
        role = iam.Role(own, "Role", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"))
        log.grant_write(role)
        return lambda_.Function(
            own,
            "Function",
            function_name=function.deployed_name(environment.stage),
            runtime=_RUNTIME,
            architecture=_ARCHITECTURE,
            code=lambda_.Code.from_asset(str(self._bundles.functions / function.name)),
            handler=function.handler,
            layers=[self._layer],
            role=role,
            log_group=log,
            # Lambda would stop these two after 16 rounds of starting themselves. Each has a bound of its own.
            recursive_loop=lambda_.RecursiveLoop.ALLOW if function in (DISPATCHER, CLEANUP) else None,
            memory_size=function.memory_mb,
            timeout=Duration.seconds(function.timeout_seconds),
            environment=environment.variables() | {"POWERTOOLS_SERVICE_NAME": Stack.of(self).stack_name},
        )
