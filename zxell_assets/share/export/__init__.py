"""Certified shards in the formats of other trainers."""
