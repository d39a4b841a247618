"""The clock that a test moves itself."""

from datetime import UTC, datetime, timedelta


class FakeClock:
    """Starts on a Wednesday at the top of an hour, in the future, so that nothing has expired by the real clock."""

    START = datetime(2041, 3, 6, 9, tzinfo=UTC)

    def __init__(self):
        self.time = self.START

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += timedelta(seconds=seconds)

    def at_once(self, actions):
        """Runs them in order, each from the same moment, and ends when the longest does."""
        began, ends, results = self.time, [self.time], []
        for action in actions:
            self.time = began
            results.append(action())
            ends.append(self.time)
        self.time = max(ends)
        return results

    def seconds(self):
        return self.time.timestamp()
