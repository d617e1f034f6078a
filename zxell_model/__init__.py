"""Shards, model and trainer. Needs neither Dagster nor DuckDB, so it runs alone on a GPU machine."""
