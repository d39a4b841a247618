"""What wakes the functions, apart from the API."""

from aws_cdk import Duration
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_lambda_destinations as destinations
from aws_cdk import aws_lambda_event_sources as sources

from infra.functions import Functions
from infra.messaging import Messaging
from infra.nag_suppressions import accept
from infra.storage import Storage
from postfach.domain.tenancy.config import Stage
from postfach.foundation import topology

_STALE = Duration.minutes(2)


def connect(functions: Functions, storage: Storage, messaging: Messaging, stage_name: str, stage: Stage) -> None:
    for function in functions:
        if function.schedule:
            _schedule(
                functions[function], functions.alias(function), function.schedule, function.deployed_name(stage_name)
            )
        if function.stream_prefixes:
            _stream(functions.alias(function), storage, function.stream_prefixes)

    for queue, size in ((messaging.queue, topology.QUEUE_BATCH), (messaging.express_queue, topology.EXPRESS_BATCH)):
        workers = topology.dispatchers(stage.send_rate)
        source = sources.SqsEventSource(
            queue, batch_size=size, max_concurrency=workers, report_batch_item_failures=True
        )
        functions.alias(topology.DISPATCHER).add_event_source(source)

    calls = sources.SqsEventSource(messaging.call_queue, batch_size=1, max_concurrency=topology.CALLERS)
    functions.alias(topology.WEBHOOK).add_event_source(calls)

    feedback = functions.alias(topology.FEEDBACK)
    feedback.add_event_source(sources.SnsEventSource(messaging.ses_events))
    accept(feedback, "W3694", "SNS invokes an alias as it does a function.", "CloudFormation-Validate::")
    feedback.configure_async_invoke(on_failure=destinations.SqsDestination(messaging.dead_letters))


def _schedule(function: lambda_.Function, alias: lambda_.Alias, expression: str, name: str) -> None:
    # The rule's parent must stay the function. Under another parent it would be a new resource, and its name would be
    # taken already in a deployed stack.
    rule = events.Rule(function, "Schedule", rule_name=name, schedule=events.Schedule.expression(expression))
    rule.add_target(targets.LambdaFunction(alias))
    if expression == topology.EACH_MINUTE:
        # The next run does the same work, so late ones must not pile up.
        alias.configure_async_invoke(retry_attempts=0, max_event_age=_STALE)


def _stream(alias: lambda_.Alias, storage: Storage, prefixes: tuple[str, ...]) -> None:
    inserts = {"eventName": ["INSERT"], "dynamodb": {"Keys": {"sk": {"S": [{"prefix": one} for one in prefixes]}}}}
    alias.add_event_source(
        sources.DynamoEventSource(
            storage.table,
            starting_position=lambda_.StartingPosition.TRIM_HORIZON,
            batch_size=topology.STREAM_BATCH,
            filters=[lambda_.FilterCriteria.filter(inserts)],
            # By default a bad record blocks its shard for a day. Here it is skipped, and the schedule does its work.
            retry_attempts=0,
            max_record_age=_STALE,
        )
    )
    accept(alias.role or alias, "IAM5[Resource::*]", "Listing streams cannot be narrowed to a resource.")
