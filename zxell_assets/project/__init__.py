"""A project as plain data: its settings, its graph, and where its work runs."""
