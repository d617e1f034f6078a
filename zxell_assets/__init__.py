"""The data platform: from source files to certified shards."""
