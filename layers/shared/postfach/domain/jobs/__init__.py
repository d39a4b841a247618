"""Jobs, which are handed to a provider once: their states, their retries, and the holds that stop them."""
