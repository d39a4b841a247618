"""The deployed stack, its functions and their schedules."""

import contextlib
import json
from collections.abc import Mapping

from postfach.domain.errors import PostfachError
from postfach.foundation import topology
from postfach.foundation.topology import Environment, Function
from postfach.transport.aws import Clients

# The statuses in which CloudFormation has committed to the release that is running. It cleans up only after that.
_SETTLED = ("CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "UPDATE_ROLLBACK_COMPLETE")


class Stack:
    def __init__(self, clients: Clients, stage: str) -> None:
        self._clients, self._stage = clients, stage

    def environment(self) -> Environment:
        client, stage = self._clients.create_lean("lambda"), self._stage
        try:
            function = client.get_function_configuration(FunctionName=topology.ADMIN.deployed_name(stage))
        except client.exceptions.ResourceNotFoundException:
            place = f"{topology.stack_name(stage)} in {client.meta.region_name}"
            raise PostfachError(
                f"There is no stack {place}. Run `cdk deploy -c stage={stage}`, or use --local."
            ) from None
        return Environment.from_variables(function["Environment"]["Variables"])

    def is_settled(self) -> bool:
        """Whether no update is under way, or stuck, that CloudFormation could still roll back."""
        if self._stage == topology.LOCAL_STAGE:
            return True
        found = self._clients.create("cloudformation").describe_stacks(StackName=topology.stack_name(self._stage))
        return found["Stacks"][0]["StackStatus"] in _SETTLED

    def start(self, function_name: str, payload: Mapping[str, object]) -> None:
        self._clients.create("lambda").invoke(
            FunctionName=function_name, Qualifier=topology.ALIAS, InvocationType="Event", Payload=json.dumps(payload)
        )

    def schedule_state(self, function: Function) -> str:
        client = self._clients.create("events")
        with contextlib.suppress(client.exceptions.ResourceNotFoundException):
            return str(client.describe_rule(Name=function.deployed_name(self._stage))["State"]).lower()
        return "missing"

    def concurrency_quota(self) -> int:
        return int(self._clients.create("lambda").get_account_settings()["AccountLimit"]["ConcurrentExecutions"])
