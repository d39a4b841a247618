"""A deployment on the emulator: its doors, its triggers, its fake clock, and the faults that a test plants."""
