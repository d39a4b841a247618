"""Reading, answering and sorting submissions."""
