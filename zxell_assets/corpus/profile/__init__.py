"""Comparing each channel with its own past and its peers, by measures that assume no language."""
