"""What the Lambda functions share: the frame around a handler, HTTP requests, and working through due items."""
