"""Train, val and test, and the leaks between them."""
