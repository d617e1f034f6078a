"""One pass over the bytes that measures all that the detectors ask."""
