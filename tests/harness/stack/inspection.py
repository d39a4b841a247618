"""What a test can see of a deployment: its lists, alerts, table, bucket and log."""

import json
import zlib


def unpacked(item):
    return zlib.decompress(item["packed"]["B"]).decode() if "packed" in item else ""


class Inspection:
    def mails(self, scope="system"):
        return self.cli("mails", "list", scope)

    def stored(self, submission):
        return self.cli("submissions", "show", submission)

    @property
    def alerts(self):
        self._alerts += [
            json.loads(message)["Message"] for message in self._drain(self.resources.alert_queue(self.name))
        ]
        return self._alerts

    def items(self):
        pages = self.resources.dynamodb.get_paginator("scan").paginate(TableName=self.name)
        return sorted(
            (item for page in pages for item in page["Items"]), key=lambda item: (item["pk"]["S"], item["sk"]["S"])
        )

    def items_but_the_log(self):
        """Without the change log, which goes on naming what has been removed."""
        return [item for item in self.items() if not item["pk"]["S"].startswith("audit#")]

    def files(self):
        keys = [one["Key"] for one in self.resources.s3.list_objects_v2(Bucket=self.name).get("Contents", [])]
        return {key: self.resources.s3.get_object(Bucket=self.name, Key=key)["Body"].read() for key in keys}

    def dump(self):
        """Table, bucket and logs as one text, with nothing compressed."""
        items = self.items()
        return "\n".join([str(items), *filter(None, map(unpacked, items)), str(self.files()), self.log.getvalue()])

    def logged(self, key):
        lines = map(json.loads, self.log.getvalue().splitlines())
        return [line for line in lines if key in line]
