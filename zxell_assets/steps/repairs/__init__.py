"""Steps that mend a text."""
