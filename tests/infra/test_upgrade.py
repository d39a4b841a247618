"""A function's code and its layer change together."""

import json

from postfach.foundation import topology
from tests.harness.stack.template import alias_of, function_named, resources, synthesised

TRIGGERS = ("ApiGatewayV2::Integration", "Events::Rule", "Lambda::EventSourceMapping", "SNS::Subscription")


def test_nothing_calls_a_function_but_through_its_alias():
    template = synthesised()
    callers = json.dumps([list(resources(template, kind).values()) for kind in (*TRIGGERS, "Lambda::Permission")])
    for function in topology.FUNCTIONS:
        assert f'"{alias_of(template, function.name)[0]}"' in callers
        assert f'"{function_named(template, function.name)[0]}"' not in callers


def test_the_settings_for_late_and_failed_calls_are_the_alias_s():
    template = synthesised()
    qualifiers = [json.dumps(one["Qualifier"]) for one in resources(template, "Lambda::EventInvokeConfig").values()]
    aliases = [alias_of(template, name)[0] for name in ("handler", "preparer", "feedback")]
    assert all(alias in qualifier for alias, qualifier in zip(aliases, qualifiers, strict=True))


def test_a_new_layer_alone_moves_every_alias_to_a_new_version():
    before, after = synthesised(), synthesised(layer="changed")
    for function in topology.FUNCTIONS:
        (name, old), (same, new) = alias_of(before, function.name), alias_of(after, function.name)
        assert name == same
        assert old["Name"] == topology.ALIAS
        assert old["FunctionVersion"] != new["FunctionVersion"]


def test_a_route_may_call_its_alias_before_it_is_pointed_there():
    template = synthesised()
    permissions = resources(template, "Lambda::Permission")
    for name, integration in resources(template, "ApiGatewayV2::Integration").items():
        needed = {key for key, one in permissions.items() if one["FunctionName"] == integration["IntegrationUri"]}
        assert set(template["Resources"][name]["DependsOn"]) == needed != set()


def test_resources_with_a_fixed_name_keep_the_ids_that_deployed_stacks_know():
    """CloudFormation creates before it deletes, so under a new id each would find its name taken."""
    assert {*resources(synthesised(), "Events::Rule"), *resources(synthesised(), "Lambda::Function")} >= {
        "FunctionsadminFunction0A4C7A81",
        "FunctionscleanupFunctionA7871758",
        "FunctionscleanupFunctionScheduleE7B0CC21",
        "FunctionscontactapiFunction7D261982",
        "FunctionsdispatcherFunction69218768",
        "FunctionseventsapiFunction23EC5F73",
        "FunctionsfeedbackFunction2A9F2CF2",
        "FunctionshandlerFunction94B9C272",
        "FunctionshandlerFunctionScheduleF3C793C2",
        "FunctionspreparerFunction8E6B8725",
        "FunctionspreparerFunctionSchedule4A8874E9",
    }
