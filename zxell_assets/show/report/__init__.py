"""Showing people their data."""
