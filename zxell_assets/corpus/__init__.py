"""What needs every article: boilerplate, the gate, duplicates, splits and leaks."""
