"""Training on certified shards."""
