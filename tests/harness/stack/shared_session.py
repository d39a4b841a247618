"""One session of the SDK for all tests of a process. Building it and its clients anew takes a sixth of a test."""

import os

import botocore.session

from tests.harness.stack import shortcut


class SharedSession(botocore.session.Session):
    def __init__(self, resources):
        super().__init__()
        self._near = isinstance(resources, shortcut.NearResources)
        self._clients, self.watch, self.disturb = {}, None, None
        self.register("provide-client-params", lambda **hook: self.watch(**hook))
        self.register("before-call", lambda **hook: self.disturb(**hook))

    def register(self, event_name, handler, unique_id=None, **more):
        # Each wiring wraps the session in one of boto3's, which would add its methods to a client once more.
        once = f"{event_name} {handler.__qualname__}" if event_name.startswith("creating-") else unique_id
        super().register(event_name, handler, once, **more)

    def create_client(self, service_name, *arguments, config=None, **more):
        endpoints = [value for name, value in os.environ.items() if name.startswith("AWS_ENDPOINT_URL")]
        key = repr((service_name, arguments, config and config._user_provided_options, endpoints))
        if key not in self._clients:
            self._clients[key] = super().create_client(service_name, *arguments, config=config, **more)
            if self._near:
                shortcut.skip_endpoint_rules(self._clients[key])
        return self._clients[key]
