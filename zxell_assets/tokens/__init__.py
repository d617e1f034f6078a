"""The tokenizer, encoding, and shards."""
