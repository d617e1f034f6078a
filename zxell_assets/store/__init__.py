"""Immutable parts, the manifests that certify them, and the DuckDB catalog."""
