"""Faults of a collector that leave words, planted in real channels."""
