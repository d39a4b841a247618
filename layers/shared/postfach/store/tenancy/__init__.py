"""What each tenant, site and form has set up."""
