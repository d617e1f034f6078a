"""Copying a set of shards between machines."""
