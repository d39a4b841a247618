"""Run as a fresh process with the built code on its path: imports, serves one event, and says what that took."""

import json
import sys
import time

began = time.process_time()
name, payload = sys.argv[1], json.load(sys.stdin)


class Context:
    function_name = aws_request_id = name

    def get_remaining_time_in_millis(self):
        return 60_000


if name == "baseline":
    import botocore.session

    answer = botocore.session.Session().create_client("dynamodb").put_item(**payload) and None
elif name == "bare client":
    import botocore.session

    answer = botocore.session.Session().create_client("dynamodb") and None
elif name == "import and client":
    import functions.contact_api.app  # noqa: F401
    from postfach.runtime import wiring
    from postfach.store.dynamo import table

    answer = wiring.current() and table.connection().client and None
else:
    answer = __import__(f"functions.{name}.app", fromlist=["app"]).lambda_handler(payload, Context())
took = time.process_time() - began
# Not getrusage, whose peak may be inherited from the parent.
with open("/proc/self/status") as status:  # noqa: PTH123
    peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
print(json.dumps({"seconds": took, "megabytes": peak, "answer": answer, "modules": list(sys.modules)}))
