"""Token shards and their index."""
