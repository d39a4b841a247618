"""Work that several functions and operations share. Unlike an operation, it is done for no actor."""
