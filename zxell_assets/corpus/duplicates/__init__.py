"""Repeated links, exact copies and near-copies."""
