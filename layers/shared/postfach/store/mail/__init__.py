"""Mail jobs, their messages, and what stops them."""
