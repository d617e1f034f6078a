"""Reading shards and articles with one's own eyes. To answer at once, nothing here imports numba."""
