"""What needs a person's attention, and whether each form is still on its page."""
