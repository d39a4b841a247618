"""What every operation passes through: the scopes that an actor sees, the limits on their mail, the change log."""
