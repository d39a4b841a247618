"""The function that files the mails which come to an enquiry's reply address."""
