"""Example data, and how mails and tables of cases are read."""
