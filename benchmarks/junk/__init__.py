"""Planting junk in real news, and measuring how much of it gets through."""
