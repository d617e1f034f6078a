"""Showing people a corpus: status, report, peek, trace, audit and alerts."""
