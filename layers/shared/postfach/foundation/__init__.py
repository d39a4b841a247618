"""What every layer above the domain stands on: the clock, the logs, and the deployment's layout."""
