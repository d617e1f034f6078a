"""The Dagster graph. Each asset is a few lines that call a stage."""
