"""Detectors, and the gate that weighs their findings."""
