"""What is stored about forms beside their submissions, which are events."""
