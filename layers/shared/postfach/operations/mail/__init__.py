"""The mail log, sending again, canceling, and what stops mail."""
