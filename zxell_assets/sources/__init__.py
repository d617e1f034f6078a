"""Reading the sources of `raw_articles`."""
