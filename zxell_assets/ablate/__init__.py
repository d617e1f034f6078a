"""Training on each arm of a data decision, with all else held equal."""
