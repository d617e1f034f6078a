"""Taking shards and models elsewhere."""
