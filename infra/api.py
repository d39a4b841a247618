"""The HTTP API. CORS stays off here, as it would override the headers that each form decides on."""

import json

import jsii
from aws_cdk import RemovalPolicy
from aws_cdk import aws_apigatewayv2 as gateway
from aws_cdk import aws_certificatemanager as certificates
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from aws_cdk.aws_apigateway import AccessLogFormat
from aws_cdk.aws_apigatewayv2_integrations import HttpLambdaIntegration
from constructs import Construct

from infra.functions import LOG_RETENTION, Functions
from infra.nag_suppressions import accept
from postfach.domain.tenancy.config import Stage
from postfach.foundation import topology

# The access log's fields. AWS's own formats are not used, as they hold the visitor's IP address.
_LOGGED = ("requestId", "routeKey", "status", "responseLatency", "integrationErrorMessage")


class Api(Construct):
    def __init__(self, scope: Construct, name: str, stage: Stage) -> None:
        super().__init__(scope, name)
        self.http = gateway.HttpApi(self, "Http", create_default_stage=False)
        domain = (
            self._domain(stage.api_domain, stage.certificate_arn)
            if stage.api_domain and stage.certificate_arn
            else None
        )
        log = logs.LogGroup(self, "AccessLog", retention=LOG_RETENTION, removal_policy=RemovalPolicy.DESTROY)
        gateway.HttpStage(
            self,
            "Stage",
            http_api=self.http,
            auto_deploy=True,
            # Each route has this rate limit to itself, so a flood of posts keeps no login code out.
            throttle=gateway.ThrottleSettings(
                rate_limit=stage.requests_per_second, burst_limit=2 * stage.requests_per_second
            ),
            access_log_settings=_AccessLog(log),
            domain_mapping=gateway.DomainMappingOptions(domain_name=domain) if domain else None,
        )
        self.url = f"https://{stage.api_domain}" if domain else self.http.api_endpoint
        self.dns_target = domain.regional_domain_name if domain else None
        accept(
            self,
            "APIG4",
            "Forms are public. The events API checks its keys and the admin its cookie, which no authorizer can.",
        )

    def route_to(self, functions: Functions) -> None:
        for function in filter(lambda function: function.routes, topology.FUNCTIONS):
            integration = HttpLambdaIntegration(function.name, functions.alias(function))
            routes: list[gateway.HttpRoute] = []
            for method, _, path in (key.partition(" ") for key in function.routes):
                routes += self.http.add_routes(path=path, methods=[gateway.HttpMethod[method]], integration=integration)
            _permit_first(routes)

    def _domain(self, name: str, certificate_arn: str) -> gateway.DomainName:
        certificate = certificates.Certificate.from_certificate_arn(self, "Certificate", certificate_arn)
        return gateway.DomainName(self, "Domain", domain_name=name, certificate=certificate)


def _permit_first(routes: list[gateway.HttpRoute]) -> None:
    """Deploys the invoke permissions before the integration, which answers 500 while it may not call its target."""
    parts = [part for route in routes for part in route.node.find_all()]
    (integration,) = (part for part in parts if isinstance(part, gateway.CfnIntegration))
    integration.node.add_dependency(*(part for part in parts if isinstance(part, lambda_.CfnPermission)))


@jsii.implements(gateway.IAccessLogSettings)
class _AccessLog:
    def __init__(self, log: logs.LogGroup) -> None:
        self._log = log

    @property
    def destination(self) -> gateway.IAccessLogDestination:
        return gateway.LogGroupLogDestination(self._log)

    @property
    def format(self) -> AccessLogFormat:
        return AccessLogFormat.custom(json.dumps({name: f"$context.{name}" for name in _LOGGED}))
